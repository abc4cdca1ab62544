#pragma once

#include <cstddef>
#include <memory>

#include "evigate/http/endpoint.hpp"
#include "evigate/ports/corpus_counter.hpp"

namespace evigate {

/// Counts through Infini-gram's HTTP API, with at most `concurrency` calls at once. Counts are
/// remembered, failures never. A zero that the service may have missed is unknown. Link `evigate::http`.
std::shared_ptr<const CorpusCounter> make_remote_counter(Endpoint endpoint, std::size_t concurrency = 4);

}  // namespace evigate
