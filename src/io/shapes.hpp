#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "io/fields.hpp"

// Other tools' names for a case's fields.
namespace evigate::io {

/// From one of our fields to a path in a row, such as `docs[].text`.
using FieldMap = std::map<std::string, std::string>;

/// Without letter case, spaces, `_` and `-`, so that `retrievalContext` is `retrieval_context`.
std::string plain_key(std::string_view key);

/// Whether a column or key could hold a question, passages or an answer.
bool names_a_field(std::string_view key, const FieldMap& map);

/// Gives a row our names for its fields. It says what it renamed, or "" if nothing.
std::string adopt_shape(Node& row, const Field& place, const FieldMap& map);

}  // namespace evigate::io
