#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "evigate/core/span.hpp"

namespace evigate::text {

/// A paragraph, heading, list item, table row or code block, without its markup.
struct Block {
  enum class Kind : std::uint8_t { paragraph, heading, item, row, code };

  Kind kind = Kind::paragraph;
  MappedText text{};         ///< A row reads "Header: cell, Header: cell".
  std::vector<Span> code{};  ///< Inline code in `text`.
  std::size_t depth = 0;     ///< How many lists it is inside.
};

/// The blocks of `source` from byte `start` on. HTML stays text, so that nothing is hidden.
std::vector<Block> read_markdown(std::string_view source, std::size_t start = 0);

}  // namespace evigate::text
