#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/span.hpp"

namespace evigate::judge {

/// Stands between the words of a key that was written as one, such as "TakeOut".
inline constexpr char key_joint = '\x1F';

/// One fact of a structured passage, in words: "Outdoor Seating: unknown".
struct RecordLine {
  Span span;
  std::string text;
};

/// The JSON in `json` of `passage` as lines, or nothing if it is not JSON.
std::optional<std::vector<RecordLine>> read_record(std::string_view passage, Span json);

}  // namespace evigate::judge
