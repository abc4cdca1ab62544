#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/model/hub.hpp"
#include "evigate/ports/corpus_counter.hpp"

// Indexes in Infini-gram's format, version 4. Link `evigate::corpus`.
namespace evigate {

inline constexpr std::string_view byte_tokenizer = "bytes";

struct IndexOptions {
  std::vector<std::filesystem::path> folders{};
  /// A model id, folder or `tokenizer.json`. Needed only for a token index that Infini-gram built.
  std::string tokenizer{};
  HubOptions hub = HubOptions::from_environment();
};

/// One folder, or several with commas between them.
std::vector<std::filesystem::path> index_folders(std::string_view list);

/// Maps the files and reads none of them. Its counts are exact.
Result<std::shared_ptr<const CorpusCounter>> open_index(const IndexOptions& options);

/// Reads every file of an index that we built, and holds it to its checksum.
Status verify_index(const std::filesystem::path& folder);

struct BuildOptions {
  /// JSON Lines, or text files of one document each, plain or in gzip or zstd. A folder is walked.
  std::vector<std::filesystem::path> corpus{};
  std::filesystem::path out{};
  std::string tokenizer{};  ///< Default: `bytes`, or when appending, the index's own.
  std::string text_field = "text";
  std::uint64_t memory = 0;  ///< Bytes. 0: half of the machine's, and at most 8 GiB.
  std::size_t threads = 0;   ///< 0: every core.
  bool append = false;       ///< Adds shards to the index in `out`.
  HubOptions hub = HubOptions::from_environment();
  std::function<void(std::string_view)> progress{};
};

struct BuildReport {
  std::uint64_t documents = 0;
  std::uint64_t tokens = 0;
  std::size_t shards = 0;
  std::size_t cuts = 0;  ///< Places where a document too large for one shard goes on in the next.
};

/// A build that fails or is killed leaves `out` as the index that it was, or as none.
Result<BuildReport> build_index(const BuildOptions& options);

}  // namespace evigate
