#include "io/shapes.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "evigate/core/span.hpp"
#include "io/literal.hpp"

namespace evigate::io {
namespace {

using Kind = Node::Kind;

constexpr auto roles = std::to_array<std::string_view>({"question", "contexts", "answer", "reference"});

/// For each role, the paths to try.
struct Shape {
  std::string_view tool;
  std::array<std::vector<std::string_view>, roles.size()> paths;
};

const std::vector<Shape>& shapes() {
  static const std::vector<Shape> all = {
      {"", {{{"question"}, {"contexts"}, {"answer"}, {"reference", "ground_truth"}}}},
      {"RAGAS", {{{"user_input"}, {"retrieved_contexts"}, {"response"}, {"reference"}}}},
      {"DeepEval", {{{"input"}, {"retrieval_context"}, {"actual_output"}, {"expected_output"}}}},
      {"promptfoo", {{{"vars.query", "vars.question"}, {"vars.context"}, {"providerOutput", "response.output"}, {}}}},
      {"RAGChecker", {{{"query"}, {"retrieved_context"}, {"response"}, {"gt_answer"}}}},
      {"Azure AI evaluation", {{{"query"}, {"context"}, {"response"}, {"ground_truth"}}}},
      {"LangChain", {{{"input", "question", "query"}, {"context", "source_documents"}, {"answer", "result"}, {}}}},
      {"OpenInference",
       {{{"input.value", "attributes.input.value"},
         {"retrieval.documents", "attributes.retrieval.documents"},
         {"output.value", "attributes.output.value"},
         {}}}}};
  return all;
}

std::optional<Node> value_at(const Node& node, std::string_view path);

/// `[]` takes every element, and `[2]` one.
std::optional<Node> element_at(const Node& list, std::string_view path) {
  const std::size_t close = std::min(path.find(']'), path.size() - 1);
  const std::string_view rest = path.substr(close + (path.substr(close + 1).starts_with('.') ? 2 : 1));
  if (close > 1) {
    std::size_t index = 0;
    return RE2::FullMatch(path.substr(1, close - 1), R"((\d+))", &index) && index < list.children.size()
               ? value_at(list.children[index], rest)
               : std::nullopt;
  }
  Node all{.kind = Kind::list, .line = list.line};
  for (const Node& element : list.children)
    all.children.push_back(value_at(element, rest).value_or(Node{.line = element.line}));
  return all;
}

/// OpenInference flattens a list into keys such as `retrieval.documents.0.document.content`.
std::optional<Node> flattened_list(const Node& node, const std::string& wanted) {
  static const RE2 numbered(R"(\.(\d{1,6})\.(.+))");
  std::map<std::size_t, Node> elements;
  for (const Node& child : node.children) {
    std::size_t index = 0;
    std::string key;
    if (!child.key.starts_with(wanted) || child.kind == Kind::null ||
        !RE2::FullMatch(child.key.substr(wanted.size()), numbered, &index, &key))
      continue;
    elements.try_emplace(index, Node{.kind = Kind::map, .line = child.line})
        .first->second.children.emplace_back(child)
        .key = key;
  }
  Node list{.kind = Kind::list, .line = node.line};
  for (auto& [index, element] : elements) list.children.push_back(std::move(element));
  return elements.empty() ? std::nullopt : std::optional(std::move(list));
}

/// A dot may part two levels, or stand inside one key.
std::optional<Node> value_at(const Node& node, std::string_view path) {
  if (path.empty()) return node;
  if (node.is_scalar()) {
    const auto parsed = parse_literal(node.text, node.line);
    return parsed ? value_at(*parsed, path) : std::nullopt;
  }
  if (node.kind == Kind::list) return path.starts_with('[') ? element_at(node, path) : std::nullopt;
  for (std::size_t end = path.size(); end != std::string_view::npos && end > 0;
       end = path.find_last_of(".[", end - 1)) {
    const std::string key = plain_key(path.substr(0, end));
    const auto child = std::ranges::find(node.children, key, [](const Node& each) { return plain_key(each.key); });
    if (child == node.children.end()) continue;
    if (auto found = value_at(*child, path.substr(end + (path.substr(end).starts_with('.') ? 1 : 0)))) return found;
  }
  return path.find('.') == std::string_view::npos ? std::nullopt : flattened_list(node, std::string(path));
}

struct Found {
  std::string_view path;
  Node value;
};

std::optional<Found> first_at(const Node& row, std::span<const std::string_view> paths) {
  for (const std::string_view path : paths) {
    if (auto value = value_at(row, path)) return Found{path, *std::move(value)};
  }
  return std::nullopt;
}

/// Another tool's document as one of our passages. Its labels come along, so that they still bind.
std::optional<Node> passage_from(const Node& document) {
  using Paths = std::vector<std::string_view>;
  Node passage{.kind = Kind::map, .line = document.line};
  const auto copy = [&](const char* key, const Paths& paths) {
    auto found = document.kind == Kind::map ? first_at(document, paths) : std::nullopt;
    if (found && (found->value.is_scalar() || paths[0] == "access"))
      passage.children.emplace_back(std::move(found->value)).key = key;
  };
  copy("text", {"page_content", "text", "document.content", "content", "kwargs.page_content"});
  if (passage.children.empty()) return std::nullopt;
  copy("source", {"metadata.source", "source", "doc_id", "document.id", "id"});
  copy("access", {"access", "metadata.access", "kwargs.metadata.access"});
  return passage;
}

/// Passages that were saved as one text, or as another tool's documents.
void normalise_passages(Node& passages, const Field& place, std::string_view tool) {
  if (passages.is_scalar()) {
    const auto is_passage = [](const Node& element) { return element.kind == Kind::quoted || passage_from(element); };
    auto parsed = parse_literal(passages.text, passages.line);
    const std::string_view text = trimmed(passages.text);
    if (!parsed && (text.starts_with("['") || text.starts_with("[\"") || text.starts_with("[Document(")) &&
        (!text.ends_with(']') || text.find(" ... ") != std::string_view::npos)) {
      place.fail("the list of passages is cut short",
                 "a spreadsheet keeps only 32,767 characters in a cell: save it as JSON Lines");
    }
    if (parsed && parsed->kind == Kind::list && std::ranges::all_of(parsed->children, is_passage)) {
      passages = *std::move(parsed);
    } else if (tool == "DeepEval") {
      Node list{.kind = Kind::list, .line = passages.line};
      for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
        end = std::min(text.find('|', start), text.size());
        list.children.push_back(
            {.kind = Kind::quoted, .line = passages.line, .text = std::string(text.substr(start, end - start))});
      }
      passages = std::move(list);
    }
  }
  if (passages.kind != Kind::list) return;
  for (Node& element : passages.children) {
    if (element.find("text") != nullptr && (tool.empty() || element.find("doc_id") == nullptr)) continue;
    if (auto passage = passage_from(element)) element = *std::move(passage);
  }
}

const Shape& shape_of(const Node& row) {
  const auto score = [&](const Shape& shape) {
    // DeepEval's `context` is the ideal evidence, not what was retrieved, so its answer decides.
    if (shape.tool == "DeepEval" && first_at(row, shape.paths[2])) return 7;
    return (first_at(row, shape.paths[0]) ? 1 : 0) + (first_at(row, shape.paths[1]) ? 3 : 0) +
           (first_at(row, shape.paths[2]) ? 2 : 0);
  };
  if (value_at(row, "contexts") && value_at(row, "answer")) return shapes()[0];
  return *std::ranges::max_element(shapes(), {}, score);
}

std::optional<Found> find_role(const Node& row, const Shape& shape, std::size_t role) {
  if (auto found = first_at(row, shape.paths.at(role))) return found;
  // Beside our own names, `input` or `query` may mean anything.
  if (shape.tool.empty() && first_at(row, shape.paths[1]) && first_at(row, shape.paths[2])) return std::nullopt;
  for (const Shape& other : shapes()) {
    auto found = first_at(row, other.paths.at(role));
    if (found && found->path != "result" && (shape.tool != "DeepEval" || found->path != "context")) return found;
  }
  return std::nullopt;
}

/// Most rows are plainly ours, and need no search.
bool is_plainly_ours(const Node& row) {
  const Node* contexts = row.find("contexts");
  const auto is_ours = [](const Node& passage) { return passage.is_scalar() || passage.find("text") != nullptr; };
  return contexts != nullptr && contexts->kind == Kind::list && row.find("answer") != nullptr &&
         row.find("ground_truth") == nullptr && std::ranges::all_of(contexts->children, is_ours);
}

void replace_field(Node& row, const std::string& name, Found found) {
  const auto is_old = [&](const Node& child) { return plain_key(child.key) == plain_key(found.path); };
  if (const auto old = std::ranges::find_if(row.children, is_old); old != row.children.end()) row.children.erase(old);
  if (found.path != name)
    std::erase_if(row.children, [&](const Node& child) { return plain_key(child.key) == plain_key(name); });
  row.children.emplace_back(std::move(found.value)).key = name;
}

}  // namespace

std::string plain_key(std::string_view key) {
  std::string plain = ascii_lower(key);
  std::erase_if(plain, [](char c) { return c == '_' || c == '-' || is_ascii_space(c); });
  return plain;
}

bool names_a_field(std::string_view key, const FieldMap& map) {
  const std::string plain = plain_key(key);
  const auto is_named = [&](std::string_view path) {
    const std::string wanted = plain_key(path);
    return plain == wanted || plain == wanted.substr(0, wanted.find_first_of(".[")) || plain.starts_with(wanted + ".");
  };
  const auto has_path = [&](const Shape& shape) {
    return std::ranges::any_of(std::span(shape.paths).first(3),
                               [&](const auto& paths) { return std::ranges::any_of(paths, is_named); });
  };
  return plain != "result" && (std::ranges::any_of(shapes(), has_path) ||
                               std::ranges::any_of(map, [&](const auto& entry) { return is_named(entry.second); }));
}

std::string adopt_shape(Node& row, const Field& place, const FieldMap& map) {
  if (row.kind != Kind::map || (map.empty() && is_plainly_ours(row))) return "";
  const Shape& shape = shape_of(row);
  std::map<std::string, Found> fields;
  for (const auto& [name, path] : map) {
    auto value = value_at(row, path);
    if (!value && (name == "contexts" || name == "answer" || name == "question"))
      place.fail(fmt::format("there is no `{}` for `{}`", path, name), "mend --map");
    if (value) fields.emplace(name, Found{path, *std::move(value)});
  }
  for (std::size_t role = 0; role < roles.size(); ++role) {
    auto found = find_role(row, shape, role);
    const bool is_taken =
        found && std::ranges::any_of(map, [&](const auto& entry) { return entry.second == found->path; });
    // A list of right answers is no one reference.
    if (found && !is_taken && (found->path == roles.at(role) || role != 3 || found->value.is_scalar()))
      fields.emplace(roles.at(role), *std::move(found));
  }
  std::vector<std::string> renamed;
  for (auto& [name, found] : fields) {
    if (name == "contexts") normalise_passages(found.value, place, shape.tool);
    if (found.path != name) renamed.push_back(fmt::format("{} from `{}`", name, found.path));
    replace_field(row, name, std::move(found));
  }
  return fmt::format("{}", fmt::join(renamed, ", "));
}

}  // namespace evigate::io
