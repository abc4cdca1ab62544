#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string>

#include "evigate/core/span.hpp"
#include "io/limits.hpp"
#include "io/parsers.hpp"

namespace evigate::io {
namespace {

using Json = nlohmann::json;

/// The bytes to parse, and the line that they have reached.
class Input {
 public:
  Input(std::string_view head, std::streambuf* rest, std::size_t line)
      : token_line(line), head_(head), rest_(rest), line_(line) {}

  [[nodiscard]] int peek() {
    // Python writes a missing number as NaN, which is no JSON.
    if (inserted_.empty() && !in_string_ && peek_source() == 'N')
      inserted_ = take() == 'N' && take() == 'a' && take() == 'N' ? "null" : "N";
    return inserted_.empty() ? peek_source() : inserted_.front();
  }

  void advance() {
    if (!inserted_.empty()) return inserted_.remove_prefix(1);
    const int c = take();
    if (c == '\n') ++line_;
    if (c > ' ') token_line = line_;
    if (c == '"' && !is_escaped_) in_string_ = !in_string_;
    is_escaped_ = c == '\\' && !is_escaped_;
    ++token_bytes;
  }

  /// A string that never ends is cut off here, and so refused.
  [[nodiscard]] bool at_end() { return peek() == EOF || token_bytes > max_row_bytes; }

  std::size_t token_line;  ///< Of the last character that was not white space.
  std::size_t token_bytes = 0;

 private:
  [[nodiscard]] int peek_source() const {
    if (!head_.empty()) return static_cast<unsigned char>(head_.front());
    return rest_ == nullptr ? EOF : rest_->sgetc();
  }

  int take() {
    if (head_.empty()) return rest_ == nullptr ? EOF : rest_->sbumpc();
    const int c = peek_source();
    head_.remove_prefix(1);
    return c;
  }

  std::string_view head_;
  std::streambuf* rest_;
  std::size_t line_;
  std::string_view inserted_;
  bool in_string_ = false;
  bool is_escaped_ = false;
};

struct InputIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  Input* input;
  char operator*() const { return static_cast<char>(input->peek()); }
  InputIterator& operator++() {
    input->advance();
    return *this;
  }
  bool operator==(const InputIterator& /*end*/) const { return input->at_end(); }
};

class Handler final : public nlohmann::json_sax<Json> {
 public:
  Handler(Input& input, TreeBuilder& builder) : input_(input), builder_(builder) {}

  bool null() override { return add(Node::Kind::null, ""); }
  bool boolean(bool value) override { return add(Node::Kind::bare, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(Node::Kind::bare, std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(Node::Kind::bare, std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& written) override {
    return add(Node::Kind::bare, written);
  }
  bool string(string_t& value) override { return add(Node::Kind::quoted, value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool key(string_t& name) override {
    builder_.key(name, input_.token_line);
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(Node::Kind::map); }
  bool start_array(std::size_t /*size*/) override { return open(Node::Kind::list); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& error) override {
    if (input_.token_bytes > max_row_bytes)
      fail_at(builder_.file(), input_.token_line, "one value is longer than 128 MiB");
    // The library's message also quotes the text, which may be long, private or not UTF-8.
    std::string_view cause = error.what();
    cause = cause.substr(0, std::min(cause.find("; last read"), cause.find(" '", cause.find("overflow"))));
    if (const std::size_t dash = cause.find(" - "); dash != std::string_view::npos) cause.remove_prefix(dash + 3);
    const bool is_encoding = cause.find("UTF-8") != std::string_view::npos;
    fail_at(builder_.file(), input_.token_line, "not valid JSON: " + std::string(cause),
            is_encoding ? "save the file as UTF-8" : "");
  }

 private:
  bool add(Node::Kind kind, std::string text) {
    input_.token_bytes = 0;
    builder_.add({.kind = kind, .line = input_.token_line, .text = std::move(text)});
    return true;
  }
  bool open(Node::Kind kind) {
    input_.token_bytes = 0;
    builder_.open(kind, input_.token_line);
    return true;
  }
  bool close() {
    builder_.add(builder_.close());
    return true;
  }

  Input& input_;
  TreeBuilder& builder_;
};

}  // namespace

void parse_json(std::string_view head, std::streambuf* rest, std::size_t first_line, TreeBuilder& builder) {
  Input input(head, rest, first_line);
  Handler handler(input, builder);
  for (;;) {
    while (input.peek() != EOF && is_ascii_space(static_cast<char>(input.peek()))) input.advance();
    if (input.peek() == EOF) return;
    Json::sax_parse(InputIterator{&input}, InputIterator{&input}, &handler, Json::input_format_t::json, false);
  }
}

}  // namespace evigate::io
