#include "io/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace evigate::io {
namespace {

using Kind = Node::Kind;
using Rows = std::vector<Node>;

bool is_row(const Node& node, const FieldMap& map) {
  return node.kind == Kind::map &&
         std::ranges::any_of(node.children, [&](const Node& child) { return names_a_field(child.key, map); });
}

bool all_are(const Node& node, Kind kind) {
  return !node.children.empty() && std::ranges::count(node.children, kind, &Node::kind) == std::ssize(node.children);
}

Node* member(Node& node, std::string_view key) {
  const auto found =
      std::ranges::find(node.children, plain_key(key), [](const Node& child) { return plain_key(child.key); });
  return node.kind != Kind::map || found == node.children.end() ? nullptr : &*found;
}

/// Each column is a map by row label, or a list.
Rows from_columns(Node& table) {
  Rows rows;
  std::unordered_map<std::string, std::size_t> numbers;
  for (Node& column : table.children) {
    for (std::size_t i = 0; i < column.children.size(); ++i) {
      Node& cell = column.children[i];
      const std::size_t number =
          column.kind == Kind::list ? i : numbers.try_emplace(cell.key, numbers.size()).first->second;
      if (number == rows.size()) rows.push_back({.kind = Kind::map, .line = cell.line});
      rows[number].children.emplace_back(std::move(cell)).key = column.key;
    }
  }
  return rows;
}

Rows from_split(const Node& columns, Node& data) {
  for (Node& row : data.children) {
    if (row.children.size() != columns.children.size()) continue;
    row.kind = Kind::map;
    for (std::size_t i = 0; i < row.children.size(); ++i) row.children[i].key = columns.children[i].text;
  }
  return std::move(data.children);
}

/// In one case the answer is text. In a table by columns, it is a column like every other.
bool is_by_columns(const Node& document) {
  const auto is_as_long = [&](const Node& column) {
    return !column.children.empty() && column.children.size() == document.children[0].children.size();
  };
  const auto is_numbered = [](const Node& column) {
    return column.children[0].key.find_first_not_of("0123456789") == std::string::npos;
  };
  const auto has_same_labels = [&](const Node& column) {
    return column.children[0].key == document.children[0].children[0].key;
  };
  return (all_are(document, Kind::list) || all_are(document, Kind::map)) &&
         std::ranges::all_of(document.children, is_as_long) &&
         std::ranges::all_of(document.children, has_same_labels) &&
         (document.children.size() > 2 || is_numbered(document.children[0]));
}

std::optional<Rows> rows_of(Node& document, const FieldMap& map) {
  if (document.kind != Kind::map || document.children.empty()) return std::nullopt;
  if (is_row(document, map)) return is_by_columns(document) ? std::optional(from_columns(document)) : std::nullopt;
  const Node* columns = member(document, "columns");
  if (Node* data = member(document, "data"); data != nullptr && columns != nullptr && all_are(*data, Kind::list))
    return from_split(*columns, *data);
  for (const char* key : {"results", "data", "tests", "test_cases", "goldens", "rows", "samples"}) {
    Node* list = member(document, key);
    if (list != nullptr && list->kind == Kind::map) list = member(*list, key);
    if (list != nullptr && list->kind == Kind::list && !list->children.empty() && is_row(list->children[0], map))
      return std::move(list->children);
  }
  if (all_are(document, Kind::map) && is_row(document.children[0], map)) return std::move(document.children);
  return std::nullopt;
}

}  // namespace

bool expand_table(Node& document, const FieldMap& map, const std::function<void(Node, const std::string&)>& take) {
  if (const Node* answer = document.find("answer"); answer != nullptr && answer->is_scalar()) return false;
  auto rows = rows_of(document, map);
  for (std::size_t i = 0; rows && i < rows->size(); ++i) take(std::move((*rows)[i]), fmt::format("row {}", i + 1));
  return rows.has_value();
}

}  // namespace evigate::io
