#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "evigate/core/span.hpp"
#include "system/files.hpp"

namespace evigate::corpus {

/// Ranks in a shard's table.
using Range = Span;

/// One shard's files, mapped. Whatever is read from them is checked first: damage throws a Failure
/// that names the file.
class Shard {
 public:
  /// A `width` of 0 is worked out from the files' sizes.
  Shard(std::filesystem::path folder, std::size_t number, std::size_t width);

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t tokens() const { return text_.size() / width_; }
  [[nodiscard]] std::size_t documents() const { return offsets_.bytes().size() / sizeof(std::uint64_t); }

  /// Where in the text the suffix of this rank starts.
  [[nodiscard]] std::size_t pointer(std::size_t rank) const {
    std::uint64_t value = 0;
    const std::size_t at = rank * pointer_bytes_;
    if (at + sizeof value <= table_.size()) [[likely]] {
      std::memcpy(&value, &table_[at], sizeof value);
      value &= pointer_mask_;
    } else {
      std::memcpy(&value, &table_[at], pointer_bytes_);
    }
    if (value >= text_.size() || (value & (width_ - 1)) != 0) fail("table", "it points outside its text");
    return value;
  }

  /// The suffixes that start with each needle. Searching for many at once hides the wait for memory.
  [[nodiscard]] std::vector<Range> find(std::span<const std::string_view> needles) const;

  /// The byte of a needle that is likely to be rarest in the text.
  [[nodiscard]] std::size_t rarest_byte(std::string_view needle) const;

  struct Document {
    std::size_t number;
    Span span;  ///< In the text, without its separator.
    std::string_view metadata;
  };
  [[nodiscard]] Document document_at(std::size_t pointer) const;

  [[noreturn]] void fail(std::string_view kind, std::string_view fault) const;

 private:
  struct Search;
  [[nodiscard]] std::filesystem::path path_of(std::string_view kind) const;
  void check_ends() const;
  void advance(std::span<Search> searches) const;
  void probe(Search& search) const;

  std::filesystem::path folder_;
  std::size_t number_;
  system::MappedFile text_file_;
  system::MappedFile table_file_;
  system::MappedFile offsets_;
  std::optional<system::MappedFile> metadata_;
  std::optional<system::MappedFile> metadata_offsets_;
  std::string_view text_;
  std::string_view table_;
  std::size_t pointer_bytes_;
  std::uint64_t pointer_mask_;
  std::size_t width_;
  mutable std::once_flag sampled_;
  mutable std::array<std::uint32_t, 256> byte_counts_{};
};

}  // namespace evigate::corpus
