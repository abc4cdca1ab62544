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

Node read_document(const std::filesystem::path& path) {
  std::ifstream stream = open_input(path);
  std::optional<Node> document;
  TreeBuilder builder(path.string(), false, [&](Node&& node) {
    if (document) fail_at(path.string(), node.line, "the file holds more than one document");
    document = std::move(node);
  });
  if (ascii_lower(path.extension().string()) == ".json") {
    parse_json("", stream.rdbuf(), 1, builder);
  } else {
    parse_yaml(stream, builder);
  }
  return std::move(document).value_or(Node{.kind = Node::Kind::map, .line = 1});
}

}  // namespace evigate::io
