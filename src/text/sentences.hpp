#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "evigate/core/span.hpp"

namespace evigate::text {

/// The sentences of English or Korean prose, trimmed. A line break ends one unless the line was
/// only wrapped.
std::vector<Span> split_sentences(std::string_view text);

/// Cuts `span` into pieces of at most `max_bytes`, at the best pause near each limit.
std::vector<Span> split_to_fit(std::string_view text, Span span, std::size_t max_bytes);

}  // namespace evigate::text
