#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace evigate::corpus {

/// Where a build keeps its files until they are whole.
inline constexpr std::string_view pending_folder = ".pending";
inline constexpr std::string_view tokenizer_file = "tokenizer.json";

/// What Infini-gram's files do not say of themselves. Writing it is what completes a build.
struct Manifest {
  struct File {
    std::uint64_t bytes = 0;
    std::string sha256{};
  };
  std::size_t token_bytes = 1;
  std::size_t shards = 0;
  std::map<std::string, File> files{};

  /// Nothing if the folder has none. Throws if it is unsound, or if a file is not of the listed size.
  static std::optional<Manifest> read(const std::filesystem::path& folder);
  [[nodiscard]] std::string text() const;
  void write(const std::filesystem::path& folder) const;
};

std::string shard_file(std::string_view kind, std::size_t shard);

/// The bytes of one entry in `table.N`, for a `tokenized.N` of this size.
std::size_t pointer_bytes(std::uint64_t text_bytes);

[[noreturn]] void fail_damaged(const std::filesystem::path& file, std::string_view fault);

}  // namespace evigate::corpus
