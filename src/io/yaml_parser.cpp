#include <simdjson.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <array>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/limits.hpp"
#include "io/parsers.hpp"

namespace evigate::io {
namespace {

std::size_t line_of(const YAML::Mark& mark) { return static_cast<std::size_t>(std::max(mark.line, 0)) + 1; }

struct Extent {
  std::size_t bytes = 0;
  std::size_t depth = 0;
};

Extent extent_of(const Node& node) {
  Extent extent{sizeof(Node) + node.key.size() + node.text.size(), 1};
  for (const Node& child : node.children) {
    const Extent inner = extent_of(child);
    extent = {extent.bytes + inner.bytes, std::max(extent.depth, inner.depth + 1)};
  }
  return extent;
}

/// YAML's `<<`: a map takes the keys of others that it does not set itself.
void merge_keys(Node& map) {
  const auto merge = std::ranges::find(map.children, "<<", &Node::key);
  if (merge == map.children.end()) return;
  std::vector<Node> sources = merge->kind == Node::Kind::list ? merge->children : std::vector{*merge};
  if (!std::ranges::all_of(sources, [](const Node& source) { return source.kind == Node::Kind::map; })) return;
  map.children.erase(merge);
  for (Node& source : sources) {
    for (Node& child : source.children) {
      if (map.find(child.key) == nullptr) map.children.push_back(std::move(child));
    }
  }
}

/// yaml-cpp keeps some 240 bytes for each open bracket, and reports none of them until they close.
class BracketGuard final : public std::streambuf {
 public:
  BracketGuard(std::streambuf& source, const std::string& file) : source_(source), file_(file) {}

  /// The parser has reported something, so the brackets so far are behind it.
  void forget() { open_ = 0; }

 protected:
  int_type underflow() override {
    constexpr std::size_t most_open = 100'000;
    const std::span read(buffer_.data(), static_cast<std::size_t>(source_.sgetn(buffer_.data(), std::ssize(buffer_))));
    for (const char c : read) {
      line_ += c == '\n' ? 1 : 0;
      open_ += c == '[' || c == '{' ? 1 : 0;
      open_ -= open_ > 0 && (c == ']' || c == '}') ? 1 : 0;
    }
    if (open_ > most_open) fail_at(file_, line_, "it is nested more than 64 deep");
    setg(read.data(), read.data(), std::to_address(read.end()));
    return read.empty() ? traits_type::eof() : traits_type::to_int_type(read[0]);
  }

 private:
  std::streambuf& source_;
  const std::string& file_;
  std::array<char, 4096> buffer_{};
  std::size_t line_ = 1;
  std::size_t open_ = 0;
};

class Handler final : public YAML::EventHandler {
 public:
  Handler(TreeBuilder& builder, BracketGuard& guard) : builder_(builder), guard_(guard) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma yaml-cpp would start empty documents for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos)
      fail_at(builder_.file(), line_of(mark), "not valid YAML: a stray character");
    anchored_.clear();
    anchored_bytes_ = 0;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({.line = line_of(mark)}, anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (!simdjson::validate_utf8(value))
      fail_at(builder_.file(), line_of(mark), "the text is not UTF-8", "save the file as UTF-8");
    add({.kind = tag == "?" ? Node::Kind::bare : Node::Kind::quoted, .line = line_of(mark), .text = value}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) fail_at(builder_.file(), line_of(mark), "an alias stands inside what it refers to");
    const Extent extent = extent_of(found->second);
    if (extent.depth + open_anchors_.size() > max_depth)
      fail_at(builder_.file(), line_of(mark), "it is nested more than 64 deep");
    builder_.charge(extent.bytes, line_of(mark));
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    builder_.open(kind, line_of(mark));
    open_anchors_.push_back(anchor);
  }

  void close() {
    Node node = builder_.close();
    merge_keys(node);
    const YAML::anchor_t anchor = open_anchors_.back();
    open_anchors_.pop_back();
    add(std::move(node), anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    guard_.forget();
    if (anchor != YAML::NullAnchor) {
      anchored_bytes_ += extent_of(node).bytes;
      if (anchored_bytes_ > max_alias_bytes)
        fail_at(builder_.file(), node.line, "its anchors expand to more than 64 MiB");
      anchored_[anchor] = node;
    }
    if (builder_.expects_key()) {
      builder_.key(std::move(node.text), node.line);
    } else {
      builder_.add(std::move(node));
    }
  }

  TreeBuilder& builder_;
  BracketGuard& guard_;
  std::vector<YAML::anchor_t> open_anchors_;
  std::map<YAML::anchor_t, Node> anchored_;
  std::size_t anchored_bytes_ = 0;
  int document_start_ = -1;
};

}  // namespace

void parse_yaml(std::streambuf& input, TreeBuilder& builder) try {
  BracketGuard guard(input, builder.file());
  std::istream guarded_stream(&guard);
  YAML::Parser parser(guarded_stream);
  Handler handler(builder, guard);
  while (parser.HandleNextDocument(handler)) {
  }
} catch (const YAML::Exception& error) {
  fail_at(builder.file(), line_of(error.mark), "not valid YAML: " + error.msg,
          "put text that holds a colon in quotes, and indent with spaces");
}

}  // namespace evigate::io
