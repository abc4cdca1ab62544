#pragma once

#include <filesystem>
#include <memory>

#include "evigate/core/result.hpp"
#include "evigate/ports/receipt_sink.hpp"
#include "evigate/receipt/keyed_hash.hpp"

// Link `evigate::store`.
namespace evigate {

/// Keeps each receipt as `<id>.json` in a folder, private to its owner. Several processes may share it.
Result<std::shared_ptr<const ReceiptSink>> open_receipt_folder(const std::filesystem::path& folder);

/// The key in `EVIGATE_HMAC_KEY`, or else in `evigate/hmac.key` under the user's configuration
/// folder, which is made on first use.
Result<HmacKey> users_hmac_key();

}  // namespace evigate
