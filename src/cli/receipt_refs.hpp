#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "evigate/store/audit.hpp"

namespace evigate::cli {

/// What a command's argument names: a file, a store, `STORE/ID`, or an id in the configured store. The
/// start of an id is enough.
struct ReceiptRef {
  ReceiptRef(const std::string& written, const std::filesystem::path& configured);

  /// Oldest first. Throws a Failure if there is none.
  [[nodiscard]] std::vector<StoredReceipt> read() const;
  /// Throws unless it names exactly one receipt, however often that was logged.
  [[nodiscard]] StoredReceipt read_one() const;

  std::filesystem::path path;
  std::string prefix;
};

}  // namespace evigate::cli
