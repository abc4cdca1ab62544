#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/node.hpp"

namespace evigate::io {

/// Builds Nodes from a parser's events, and hands each row on as soon as it is whole.
class TreeBuilder {
 public:
  using Sink = std::function<void(Node&&)>;
  /// With `split_rows`, the elements of a top-level list, or of a top-level `cases`, are the
  /// rows, and are not kept. Otherwise each document is one row.
  TreeBuilder(std::string file, bool split_rows, Sink sink);

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] bool expects_key() const;

  void key(std::string name, std::size_t line);
  void open(Node::Kind kind, std::size_t line);
  /// Takes the innermost open list or map off, for `add`.
  Node close();
  void add(Node node);
  /// Counts bytes towards the limit on one row.
  void charge(std::size_t bytes, std::size_t line);

 private:
  struct Open {
    Node node;
    std::optional<std::string> next_key{};
    std::size_t key_line = 0;
    bool holds_rows = false;
  };

  std::string file_;
  bool split_rows_;
  Sink sink_;
  std::vector<Open> open_;
  std::size_t row_bytes_ = 0;
  bool gave_rows_ = false;
};

}  // namespace evigate::io
