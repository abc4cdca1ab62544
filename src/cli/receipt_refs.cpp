#include "cli/receipt_refs.hpp"

#include <algorithm>

#include "evigate/core/names.hpp"
#include "system/failure.hpp"

namespace evigate::cli {

namespace fs = std::filesystem;

ReceiptRef::ReceiptRef(const std::string& written, const fs::path& configured) : path(written) {
  if (fs::exists(path)) return;
  prefix = ascii_lower(path.stem().string());
  prefix.erase(0, prefix.find(':') + 1);
  path = path.has_parent_path() ? path.parent_path() : configured;
  if (prefix.empty() || prefix.find_first_not_of("0123456789abcdef") != std::string::npos || !fs::is_directory(path)) {
    throw Failure({ErrorCode::bad_input, "there is no such receipt", written, "give a file, a store, or STORE/ID"});
  }
}

std::vector<StoredReceipt> ReceiptRef::read() const {
  if (!fs::is_directory(path)) return {must(read_receipt_file(path))};
  std::vector<StoredReceipt> found;
  must(must(ReceiptReader::open(path)).for_each(prefix, [&](StoredReceipt receipt) {
    found.push_back(std::move(receipt));
  }));
  if (found.empty())
    throw Failure({ErrorCode::bad_input, "there is no such receipt, or it has expired", (path / prefix).string()});
  return found;
}

StoredReceipt ReceiptRef::read_one() const {
  const std::vector<StoredReceipt> found = read();
  const auto is_another = [&](const StoredReceipt& each) {
    return each.receipts.generation.id != found[0].receipts.generation.id;
  };
  if (std::ranges::any_of(found, is_another)) {
    throw Failure({ErrorCode::bad_input, "it names several receipts", (path / prefix).string(),
                   "give STORE/ID; `evigate receipt list` shows the ids"});
  }
  return found.back();
}

}  // namespace evigate::cli
