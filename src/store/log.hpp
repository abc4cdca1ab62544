#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "evigate/core/time.hpp"
#include "store/formats.hpp"
#include "system/sqlite.hpp"

namespace evigate::store {

inline constexpr const char* log_file = "receipts.db";

/// Receipts with their salt and signature, ready to append. They point at the receipts.
struct Entry {
  Entry(const Receipts& its_receipts, const SigningKey& key);
  const Receipts* receipts;
  std::string salt;
  std::string signature;
};

/// The folder's receipts of format version 1, each in a file of its own.
std::vector<std::filesystem::path> loose_files(const std::filesystem::path& folder);
/// Nothing unless the file is canonical, and its content gives its id and its name.
std::optional<Receipt> read_loose_file(const std::filesystem::path& file);

/// One connection to a store's log. Faults throw a Failure. For one thread at a time.
class Log {
 public:
  Log(const std::filesystem::path& file, system::Database::Mode mode);

  /// Makes the folder and its log if need be, all at once, with any loose files as the first entries.
  static std::filesystem::path create(const std::filesystem::path& folder, const SigningKey& key);

  system::Database& database() { return database_; }
  std::string checkpoint();
  merkle::NodeReader nodes();

  /// Appends in one transaction, after `first` has done its own writing in it. It refuses a log whose
  /// checkpoint is not this key's, or does not match the tree, so that it never signs over damage.
  void append(std::span<const Entry> entries, const SigningKey& key, const std::function<void()>& first = {});

 private:
  std::string path_;
  system::Database database_;
  std::string known_checkpoint_;  ///< While the log's is this one, `frontier_` is good.
  merkle::Frontier frontier_;
  std::string origin_;
};

}  // namespace evigate::store
