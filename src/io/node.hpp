#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "system/failure.hpp"

namespace evigate::io {

/// A JSON or YAML value that knows its line. Scalars keep their text, so that `revision: 1.10`
/// and `answer: No` stay what was written.
struct Node {
  enum class Kind : std::uint8_t { null, bare, quoted, list, map };

  Kind kind = Kind::null;
  std::size_t line = 0;
  std::string key{};  ///< In its parent, if that is a map.
  std::string text{};
  std::vector<Node> children{};

  [[nodiscard]] bool is_scalar() const { return kind == Kind::bare || kind == Kind::quoted; }

  [[nodiscard]] const Node* find(std::string_view name) const {
    for (const Node& child : children) {
      if (kind == Kind::map && child.key == name) return &child;
    }
    return nullptr;
  }
};

[[noreturn]] inline void fail_at(const std::string& file, std::size_t line, std::string message,
                                 std::string remedy = "") {
  throw Failure({ErrorCode::bad_input, std::move(message), file + ":" + std::to_string(line), std::move(remedy)});
}

}  // namespace evigate::io
