#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <streambuf>
#include <string>
#include <string_view>

#include "io/shapes.hpp"

namespace evigate::io {

struct CsvHeader {
  std::size_t offset;  ///< Past any title above it.
  std::size_t line;
  char separator;
};

/// The first line that names a case's fields, under a comma, semicolon, tab or bar. `head` is the file's start.
std::optional<CsvHeader> find_csv_header(std::string_view head, const FieldMap& map, std::size_t least_names);

/// Reads from the header on. Each row is a map by column, or a fault that costs only that row.
void parse_csv(std::streambuf& input, const CsvHeader& header, const std::string& file,
               const std::function<void(Result<Node>)>& take);

}  // namespace evigate::io
