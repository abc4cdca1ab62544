#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "io/node.hpp"

namespace evigate::io {

/// A list or map that was saved as text: JSON, or as Python or NumPy prints it, with or without commas.
/// A call such as `Document(page_content='…')` is a map. Nothing if the text is anything else.
std::optional<Node> parse_literal(std::string_view text, std::size_t line);

}  // namespace evigate::io
