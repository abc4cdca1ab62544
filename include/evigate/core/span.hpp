#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace evigate {

/// A half-open range of bytes in UTF-8 text.
struct Span {
  std::size_t start = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - start; }
  [[nodiscard]] bool empty() const { return start == end; }
  [[nodiscard]] bool overlaps(Span other) const { return start < other.end && other.start < end; }
  [[nodiscard]] std::string_view of(std::string_view text) const { return text.substr(start, size()); }
  bool operator==(const Span&) const = default;
};

inline bool is_continuation_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

inline bool is_ascii_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

inline Span trimmed(std::string_view text, Span span) {
  while (!span.empty() && is_ascii_space(text[span.start])) ++span.start;
  while (!span.empty() && is_ascii_space(text[span.end - 1])) --span.end;
  return span;
}

inline std::string_view trimmed(std::string_view text) { return trimmed(text, {0, text.size()}).of(text); }

/// At most `bytes` bytes from the start of `text`, cut between characters.
inline std::string_view clipped(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && is_continuation_byte(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

/// Turns byte offsets into code points, which JSON and Python count.
class CodePointIndex {
 public:
  explicit CodePointIndex(std::string_view text) : text_(text) {
    for (std::size_t start = 0; start + block <= text.size(); start += block) {
      before_block_.push_back(before_block_.back() + count(text.substr(start, block)));
    }
  }

  [[nodiscard]] std::size_t operator()(std::size_t offset) const {
    offset = std::min(offset, text_.size());
    return before_block_[offset / block] + count(text_.substr(offset - (offset % block), offset % block));
  }

 private:
  static constexpr std::size_t block = 256;
  static std::size_t count(std::string_view bytes) {
    return bytes.size() - static_cast<std::size_t>(std::ranges::count_if(bytes, is_continuation_byte));
  }
  std::string_view text_;
  std::vector<std::size_t> before_block_{0};
};

/// Text derived from a source, such as an answer without its Markdown, that remembers where each
/// byte came from.
class MappedText {
 public:
  MappedText() = default;
  /// The bytes of `source` in `span`, unchanged.
  MappedText(std::string_view source, Span span) { append_source(span.of(source), span.start); }

  [[nodiscard]] const std::string& str() const { return text_; }

  void append_source(std::string_view piece, std::size_t source_offset) {
    text_ += piece;
    for (std::size_t i = 0; i < piece.size(); ++i) {
      origins_.push_back(static_cast<std::uint32_t>(source_offset + i));
    }
  }

  /// Adds words that stand nowhere in the source.
  void append_inserted(std::string_view piece) {
    text_ += piece;
    origins_.resize(text_.size(), inserted);
  }

  void append(const MappedText& other, Span span) {
    text_ += span.of(other.text_);
    origins_.insert(origins_.end(), other.origins_.begin() + static_cast<std::ptrdiff_t>(span.start),
                    other.origins_.begin() + static_cast<std::ptrdiff_t>(span.end));
  }

  void truncate(std::size_t size) {
    text_.resize(size);
    origins_.resize(size);
  }

  [[nodiscard]] MappedText slice(Span span) const {
    MappedText part;
    part.append(*this, span);
    return part;
  }

  /// Where `span` of this text stands in the source. Empty if all of it was inserted.
  [[nodiscard]] Span locate(Span span) const {
    span.end = std::min(span.end, origins_.size());
    while (span.start < span.end && origins_[span.start] == inserted) ++span.start;
    while (span.start < span.end && origins_[span.end - 1] == inserted) --span.end;
    if (span.start >= span.end) return {};
    return {origins_[span.start], origins_[span.end - 1] + std::size_t{1}};
  }

  [[nodiscard]] Span source_span() const { return locate({0, text_.size()}); }

 private:
  static constexpr std::uint32_t inserted = UINT32_MAX;
  std::string text_;
  std::vector<std::uint32_t> origins_;
};

}  // namespace evigate
