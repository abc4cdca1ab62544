#pragma once

#include <functional>
#include <string>

#include "io/shapes.hpp"

namespace evigate::io {

/// Gives `take` each row of a document that holds a whole table, with the row's name: as pandas saves one by
/// columns, by index or split, as lists by column, or as a list under a key such as `results`.
/// False if the document is one row.
bool expand_table(Node& document, const FieldMap& map, const std::function<void(Node, const std::string&)>& take);

}  // namespace evigate::io
