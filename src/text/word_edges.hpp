#pragma once

#include <string_view>

#include "evigate/core/span.hpp"

namespace evigate::text {

/// Whether Hangul that follows a noun is only its particles or the copula: 에서는, 이었다.
bool is_noun_tail(std::string_view tail);

/// Whether `span` starts and ends where words do. A Korean noun may have its tail.
bool is_whole_word(std::string_view text, Span span);

}  // namespace evigate::text
