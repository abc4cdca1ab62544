#pragma once

#include <cstddef>

namespace evigate::io {

inline constexpr std::size_t max_depth = 64;
/// As held in memory, with YAML aliases expanded.
inline constexpr std::size_t max_row_bytes = std::size_t{128} << 20U;
inline constexpr std::size_t max_document_bytes = std::size_t{2} << 30U;
inline constexpr std::size_t max_alias_bytes = std::size_t{64} << 20U;

}  // namespace evigate::io
