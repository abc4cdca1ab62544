#pragma once

#include <memory>

#include "evigate/http/endpoint.hpp"
#include "evigate/ports/generator.hpp"

namespace evigate {

/// A model behind an OpenAI-compatible `/chat/completions`. The URL may be that, the `/v1` above it, or the
/// bare host. An option that the server refuses is left out, and named in the result. Link `evigate::http`.
std::shared_ptr<const Generator> make_generator(Endpoint endpoint);

}  // namespace evigate
