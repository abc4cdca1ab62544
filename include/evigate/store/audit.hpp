#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "evigate/core/time.hpp"
#include "evigate/ports/receipt_sink.hpp"
#include "evigate/store/keys.hpp"

// Reading, proving, verifying and expiring stored receipts. Link `evigate::store`.
namespace evigate {

struct StoredReceipt {
  Receipts receipts{};  ///< In format version 1, and outside a store, there is only the generation receipt.
  std::optional<std::uint64_t> position{};
  std::string signature{};  ///< Empty if it was never signed.
  std::string key_id{};

  /// Whether its content gives its id and, if it is signed, the key signed it.
  [[nodiscard]] bool is_authentic(const PublicKey& key) const;
  /// A DSSE envelope.
  [[nodiscard]] std::string envelope() const;
};

/// A file that holds a receipt, an envelope or a proof. One whose content does not give its id is refused.
Result<StoredReceipt> read_receipt_file(const std::filesystem::path& file);

/// One view of a store, as it was when opened. For one thread at a time.
class ReceiptReader {
 public:
  static Result<ReceiptReader> open(const std::filesystem::path& folder);

  /// The generation receipts whose hash starts with `prefix`, oldest first.
  Status for_each(const std::string& prefix, const std::function<void(StoredReceipt)>& take) const;
  [[nodiscard]] Result<std::string> checkpoint() const;
  /// JSON that shows, with only the public key, that the receipt is in the log.
  [[nodiscard]] Result<std::string> inclusion_proof(const StoredReceipt& receipt) const;
  /// JSON that shows that the log has only grown since an earlier checkpoint.
  [[nodiscard]] Result<std::string> consistency_proof(const std::string& earlier) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

struct Audit {
  struct Fault {
    std::optional<std::uint64_t> position{};
    std::string receipt_id{};
    std::string message{};
  };
  std::uint64_t receipts = 0;
  std::uint64_t expired = 0;
  std::uint64_t unsigned_receipts =
      0;                        ///< Of format version 1, in a folder with no log: only their hashes were checked.
  std::vector<Fault> faults{};  ///< The first thousand.
};

struct AuditOptions {
  /// Never a key from the store. With none, only a folder that has no log can be checked.
  std::optional<PublicKey> key{};
  std::string earlier_checkpoint{};  ///< Kept elsewhere. Only against one does a rolled-back log show.
  bool requires_signatures = false;
  std::size_t threads = 0;
};

/// Checks everything in a store, or a file that holds an envelope or a proof.
Result<Audit> verify_receipts(const std::filesystem::path& path, const AuditOptions& options);

/// Erases the receipts that were logged before `before`, logs that it did, and gives their number. It refuses
/// a store that does not verify, so that expiry cannot cover damage up.
Result<std::uint64_t> expire_receipts(const std::filesystem::path& folder, const SigningKey& key, Instant before);

}  // namespace evigate
