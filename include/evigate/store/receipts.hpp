#pragma once

#include <filesystem>
#include <memory>

#include "evigate/ports/receipt_sink.hpp"
#include "evigate/store/keys.hpp"

// Link `evigate::store`.
namespace evigate {

/// Signs receipts and appends them to the folder's log, which is private to its owner. Several processes
/// may share it, and calls that arrive together share one write to the disk.
Result<std::shared_ptr<const ReceiptSink>> open_receipt_folder(const std::filesystem::path& folder,
                                                               const SigningKey& key);

/// With the user's own signing key.
Result<std::shared_ptr<const ReceiptSink>> open_receipt_folder(const std::filesystem::path& folder);

}  // namespace evigate
