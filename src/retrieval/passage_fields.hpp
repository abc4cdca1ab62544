#pragma once

#include <string>
#include <string_view>

#include "evigate/core/case.hpp"

namespace evigate::retrieval {

/// A passage's id, labels and other fields, from a document's JSON. Other keys are ignored, but a slip in
/// `access` throws a Failure at `file` and `line`: it must not open the document.
Passage read_fields(std::string_view json, const std::string& file, std::size_t line);

/// The text as the generator and the gates see it.
inline std::string titled(std::string_view title, std::string_view text) {
  return std::string(title).append(title.empty() ? "" : "\n").append(text);
}

}  // namespace evigate::retrieval
