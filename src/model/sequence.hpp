#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace evigate::model {

/// The length that the models were trained on. Relative positions let a sequence run past it.
inline constexpr std::size_t window_tokens = 512;

/// One input.
struct Sequence {
  std::vector<std::int32_t> ids;
  std::vector<std::int32_t> marks;  ///< For each token, a row of the adapter's mark vectors.
  std::size_t read_from = 0;        ///< States are returned for the first token and from here on.
};

}  // namespace evigate::model
