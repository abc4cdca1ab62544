#include <fstream>
#include <optional>
#include <system_error>

#include "evigate/core/names.hpp"
#include "io/parsers.hpp"

namespace evigate::io {

std::ifstream open_input(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream || std::filesystem::is_directory(path)) {
    const int cause = stream ? EISDIR : errno;
    throw Failure({ErrorCode::bad_input, "cannot read it: " + std::generic_category().message(cause), path.string()});
  }
  return stream;
}

Node parse_one_json(std::string_view text, const std::string& file, std::size_t line) {
  std::vector<Node> nodes;
  TreeBuilder builder(file, false, [&](Node&& node) { nodes.push_back(std::move(node)); });
  parse_json(text, nullptr, line, builder);
  if (nodes.size() != 1) fail_at(file, line, "it should be exactly one JSON value");
  return std::move(nodes[0]);
}

Node read_document(std::streambuf& input, const std::string& name, bool is_json) {
  std::optional<Node> document;
  TreeBuilder builder(name, false, [&](Node&& node) {
    if (document) fail_at(name, node.line, "the file holds more than one document");
    document = std::move(node);
  });
  if (is_json) {
    parse_json("", &input, 1, builder);
  } else {
    parse_yaml(input, builder);
  }
  return std::move(document).value_or(Node{.kind = Node::Kind::map, .line = 1});
}

Node read_document(const std::filesystem::path& path) {
  const std::ifstream stream = open_input(path);
  return read_document(*stream.rdbuf(), path.string(), ascii_lower(path.extension().string()) == ".json");
}

}  // namespace evigate::io
