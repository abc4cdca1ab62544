#include "io/tree_builder.hpp"

#include <utility>

#include "io/limits.hpp"

namespace evigate::io {

TreeBuilder::TreeBuilder(std::string file, bool split_rows, Sink sink)
    : file_(std::move(file)), split_rows_(split_rows), sink_(std::move(sink)) {}

bool TreeBuilder::expects_key() const {
  return !open_.empty() && open_.back().node.kind == Node::Kind::map && !open_.back().next_key;
}

void TreeBuilder::key(std::string name, std::size_t line) {
  charge(name.size(), line);
  open_.back().next_key = std::move(name);
  open_.back().key_line = line;
}

void TreeBuilder::open(Node::Kind kind, std::size_t line) {
  if (expects_key())
    fail_at(file_, line, "a list or map stands where a key should", "put text that starts with { or [ in quotes");
  if (open_.size() == max_depth) fail_at(file_, line, "it is nested more than 64 deep");
  const bool is_top = open_.empty() || (open_.size() == 1 && open_[0].next_key == "cases");
  open_.push_back(
      {.node = {.kind = kind, .line = line}, .holds_rows = split_rows_ && is_top && kind == Node::Kind::list});
  gave_rows_ = gave_rows_ || open_.back().holds_rows;
}

Node TreeBuilder::close() {
  Node node = std::move(open_.back().node);
  open_.pop_back();
  return node;
}

void TreeBuilder::charge(std::size_t bytes, std::size_t line) {
  row_bytes_ += bytes;
  if (row_bytes_ > (split_rows_ ? max_row_bytes : max_document_bytes)) {
    fail_at(file_, line, split_rows_ ? "one case takes more than 128 MiB" : "the file takes more than 2 GiB",
            "split it; a large pack can be a file of its own");
  }
}

void TreeBuilder::add(Node node) {
  charge(sizeof(Node) + node.text.size(), node.line);
  if (!open_.empty() && !open_.back().holds_rows) {
    Open& parent = open_.back();
    node.key = std::exchange(parent.next_key, std::nullopt).value_or("");
    if (parent.node.kind == Node::Kind::map) node.line = parent.key_line;
    parent.node.children.push_back(std::move(node));
    return;
  }
  row_bytes_ = 0;
  if (!open_.empty() || !std::exchange(gave_rows_, false)) {
    if (node.kind != Node::Kind::null) sink_(std::move(node));
    return;
  }
  // Beside `cases`, a block would look shared, and be read by nothing.
  for (const Node& child : node.children) {
    if (child.key != "cases" && !child.key.starts_with("x-") && !child.children.empty()) {
      fail_at(file_, child.line, "`" + child.key + "` stands beside `cases`, where no case reads it",
              "move it into the configuration or the cases, or prefix its name with x-");
    }
  }
}

}  // namespace evigate::io
