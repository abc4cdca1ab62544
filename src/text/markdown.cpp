#include "text/markdown.hpp"

#include <md4c.h>

#include <functional>
#include <string>
#include <utility>

#include "text/unicode.hpp"

namespace evigate::text {
namespace {

class BlockCollector {
 public:
  explicit BlockCollector(std::string_view source) : source_(source) {}

  void enter_block(MD_BLOCKTYPE type) {
    if (type == MD_BLOCK_TH) {
      headers_.emplace_back();
      in_header_ = true;
    } else if (type == MD_BLOCK_TD) {
      cell_is_open_ = false;
    } else {
      flush();
      if (type == MD_BLOCK_TABLE) headers_.clear();
      if (type == MD_BLOCK_LI) ++depth_;
      column_ = 0;
      current_.kind = kind_of(type);
    }
  }

  void leave_block(MD_BLOCKTYPE type) {
    if (type == MD_BLOCK_TH) {
      in_header_ = false;
    } else if (type == MD_BLOCK_TD) {
      ++column_;
    } else {
      if (type == MD_BLOCK_TR) keep_surplus_cells();
      flush();
      if (type == MD_BLOCK_LI) --depth_;
    }
  }

  void enter_span(MD_SPANTYPE type) {
    if (type == MD_SPAN_CODE || type == MD_SPAN_A) span_start_ = current_.text.str().size();
  }

  void leave_span(MD_SPANTYPE type) {
    if (in_header_ || span_start_ > current_.text.str().size()) return;
    const Span span{span_start_, current_.text.str().size()};
    if (type == MD_SPAN_CODE) current_.code.push_back(span);
    if (type == MD_SPAN_A) restore_marker_brackets(span);
  }

  void add_text(MD_TEXTTYPE type, std::string_view piece) {
    if (in_header_) {
      headers_.back() += piece;
      return;
    }
    if (current_.kind == Block::Kind::row && !cell_is_open_) open_cell();
    const bool from_source = std::less_equal<>{}(source_.data(), piece.data()) &&
                             std::less<>{}(piece.data(), source_.data() + source_.size());
    if (type == MD_TEXT_NULLCHAR || piece == "&nbsp;") {
      current_.text.append_inserted(" ");
    } else if (from_source) {
      current_.text.append_source(piece, static_cast<std::size_t>(piece.data() - source_.data()));
    } else {
      current_.text.append_inserted(piece);
    }
  }

  std::vector<Block> finish() && { return std::move(blocks_); }

 private:
  [[nodiscard]] Block::Kind kind_of(MD_BLOCKTYPE type) const {
    if (type == MD_BLOCK_H) return Block::Kind::heading;
    if (type == MD_BLOCK_CODE) return Block::Kind::code;
    if (type == MD_BLOCK_TR) return Block::Kind::row;
    return depth_ > 0 ? Block::Kind::item : Block::Kind::paragraph;
  }

  void open_cell() {
    if (!current_.text.str().empty()) current_.text.append_inserted(", ");
    if (column_ < headers_.size() && !headers_[column_].empty()) {
      current_.text.append_inserted(std::string(clipped(headers_[column_], max_header_bytes)) + ": ");
    }
    cell_is_open_ = true;
  }

  /// Markdown drops cells beyond the header's, but a reader of the plain text sees them.
  void keep_surplus_cells() {
    const std::size_t end = current_.text.source_span().end;
    if (end == 0) return;
    const std::string_view line = source_.substr(end, source_.find('\n', end) - end);
    const std::size_t bar = line.find('|');
    if (bar == std::string_view::npos || !has_letters_or_digits(line.substr(bar))) return;
    current_.text.append_inserted(" ");
    current_.text.append_source(line.substr(bar), end + bar);
  }

  /// In "[1](https://…)" the brackets are a citation marker as well as link syntax.
  void restore_marker_brackets(Span span) {
    const std::string_view label = span.of(current_.text.str());
    const Span at = current_.text.locate(span);
    if (at.empty() || at.start == 0 || label.size() > 12 || !is_digit(label.back())) return;
    if (source_[at.start - 1] != '[' || !source_.substr(at.end).starts_with(']')) return;
    current_.text.truncate(span.start);
    current_.text.append_source(source_.substr(at.start - 1, at.size() + 2), at.start - 1);
  }

  void flush() {
    current_.depth = depth_;
    if (!trimmed(current_.text.str()).empty()) blocks_.push_back(std::move(current_));
    current_ = Block{.kind = kind_of(MD_BLOCK_P)};
  }

  static constexpr std::size_t max_header_bytes = 120;
  std::string_view source_;
  std::vector<Block> blocks_;
  Block current_;
  std::vector<std::string> headers_;
  std::size_t depth_ = 0;
  std::size_t column_ = 0;
  std::size_t span_start_ = 0;
  bool in_header_ = false;
  bool cell_is_open_ = false;
};

template <auto method, class Type>
int forward(Type type, void* /*detail*/, void* collector) {
  (static_cast<BlockCollector*>(collector)->*method)(type);
  return 0;
}

int forward_text(MD_TEXTTYPE type, const MD_CHAR* text, MD_SIZE size, void* collector) {
  static_cast<BlockCollector*>(collector)->add_text(type, {text, size});
  return 0;
}

}  // namespace

std::vector<Block> read_markdown(std::string_view source, std::size_t start) {
  MD_PARSER parser{};
  parser.flags = MD_FLAG_TABLES | MD_FLAG_TASKLISTS | MD_FLAG_NOINDENTEDCODEBLOCKS | MD_FLAG_NOHTML;
  parser.enter_block = forward<&BlockCollector::enter_block>;
  parser.leave_block = forward<&BlockCollector::leave_block>;
  parser.enter_span = forward<&BlockCollector::enter_span>;
  parser.leave_span = forward<&BlockCollector::leave_span>;
  parser.text = forward_text;
  BlockCollector collector(source);
  const std::string_view body = source.substr(start);
  // With callbacks that never stop it, the parser fails only for want of memory.
  if (md_parse(body.data(), static_cast<MD_SIZE>(body.size()), &parser, &collector) != 0) throw std::bad_alloc();
  return std::move(collector).finish();
}

}  // namespace evigate::text
