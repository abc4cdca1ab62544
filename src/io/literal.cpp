#include "io/literal.hpp"

#include <unicode/unistr.h>

#include <array>
#include <charconv>

#include "evigate/core/names.hpp"
#include "evigate/core/span.hpp"
#include "io/limits.hpp"
#include "text/unicode.hpp"

namespace evigate::io {
namespace {

using Kind = Node::Kind;

class LiteralParser {
 public:
  LiteralParser(std::string_view text, std::size_t line) : rest_(text), line_(line) {}

  std::optional<Node> parse() {
    Node node = value(0);
    return is_sound_ && trimmed(rest_).empty() && !node.is_scalar() && node.kind != Kind::null
               ? std::optional(std::move(node))
               : std::nullopt;
  }

 private:
  bool take(char mark) {
    while (text::is_space(text::character_at(rest_, 0).code)) rest_.remove_prefix(text::character_at(rest_, 0).end);
    const bool is_there = rest_.starts_with(mark);
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }

  Node fail() {
    is_sound_ = false;
    return {};
  }

  Node value(std::size_t depth) {
    nodes_ += sizeof(Node);
    if (depth > max_depth || nodes_ > max_row_bytes) return fail();
    if (take('[')) return members(Kind::list, ']', depth);
    if (take('(')) return members(Kind::list, ')', depth);
    if (take('{')) return members(Kind::map, '}', depth);
    if (take('\'')) return quoted('\'');
    if (take('"')) return quoted('"');
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t\r\n,:=()[]{}'\""));
    rest_.remove_prefix(word.size());
    // NumPy prints "..." in place of the middle of a long array.
    if (word.empty() || word == "...") return fail();
    if (rest_.starts_with('(') && take('(')) return call(depth);
    if (contains(std::array{"None", "null", "nan", "NaN"}, word)) return {.line = line_};
    return {.kind = Kind::bare,
            .line = line_,
            .text = word == "True" || word == "False" ? ascii_lower(word) : std::string(word)};
  }

  /// `array([…], dtype=object)` is its first argument, and any other call the map of its keywords.
  Node call(std::size_t depth) {
    Node arguments = members(Kind::map, ')', depth);
    if (arguments.children.empty() || !arguments.children[0].key.empty()) return arguments;
    return std::move(arguments.children[0]);
  }

  Node members(Kind kind, char closer, std::size_t depth) {
    Node container{.kind = kind, .line = line_};
    while (is_sound_ && !take(closer)) {
      Node member = value(depth + 1);
      if (kind == Kind::map && take(closer == '}' ? ':' : '=')) {
        std::string key = std::move(member.text);
        member = value(depth + 1);
        member.key = std::move(key);
      } else if (closer == '}') {
        return fail();
      }
      container.children.push_back(std::move(member));
      take(',');
    }
    return container;
  }

  std::optional<char32_t> hex(std::size_t digits) {
    std::uint32_t code = 0;
    const std::string_view text = rest_.substr(0, digits);
    if (text.size() < digits || std::from_chars(text.begin(), text.end(), code, 16).ptr != text.end())
      return std::nullopt;
    rest_.remove_prefix(digits);
    return code;
  }

  void escape(std::string& text) {
    constexpr std::string_view letters = "nrtbf";
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    const std::size_t width = std::string_view("xuU").find(letter);
    if (width == std::string_view::npos) {
      text += contains(letters, letter) ? std::string_view("\n\r\t\b\f")[letters.find(letter)] : letter;
      return;
    }
    char32_t code = hex(std::size_t{2} << width).value_or(U'\uFFFD');
    if (U16_IS_LEAD(code) && rest_.starts_with("\\u")) {
      rest_.remove_prefix(2);
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (hex(4).value_or(0) & 0x3FFU);
    }
    icu::UnicodeString(static_cast<UChar32>(code)).toUTF8String(text);
  }

  Node quoted(char quote) {
    Node node{.kind = Kind::quoted, .line = line_};
    for (;;) {
      const std::size_t stop = rest_.find_first_of(std::string{quote, '\\'});
      if (stop == std::string_view::npos || (rest_[stop] == '\\' && stop + 1 == rest_.size())) return fail();
      node.text += rest_.substr(0, stop);
      const bool has_ended = rest_[stop] == quote;
      rest_.remove_prefix(stop + 1);
      if (has_ended) return node;
      escape(node.text);
    }
  }

  std::string_view rest_;
  std::size_t line_;
  std::size_t nodes_ = 0;
  bool is_sound_ = true;
};

}  // namespace

std::optional<Node> parse_literal(std::string_view text, std::size_t line) {
  text = trimmed(text);
  const bool may_be_one =
      text.starts_with('[') || text.starts_with('{') || text.starts_with("('") || text.starts_with("array([");
  return may_be_one ? LiteralParser(text, line).parse() : std::nullopt;
}

}  // namespace evigate::io
