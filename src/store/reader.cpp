#include <fmt/core.h>

#include "evigate/receipt/receipt.hpp"
#include "evigate/store/audit.hpp"
#include "store/log.hpp"
#include "store/proofs.hpp"
#include "system/failure.hpp"

namespace evigate {

namespace fs = std::filesystem;
using Json = nlohmann::json;

bool StoredReceipt::is_authentic(const PublicKey& key) const {
  const auto json = parse_strict_json(receipts.generation.canonical);
  return json && is_sealed(*json, store::generation_id) &&
         key.verifies(store::signed_bytes(receipts.generation.canonical), signature);
}

std::string StoredReceipt::envelope() const {
  return store::envelope_of(receipts.generation.canonical, signature, key_id).dump();
}

Result<StoredReceipt> read_receipt_file(const fs::path& file) {
  return guarded([&] {
    Json json = store::read_json_file(file);
    StoredReceipt stored;
    if (const auto unwrapped = store::unwrap(json.contains("envelope") ? json["envelope"] : json)) {
      json = Json::parse(unwrapped->receipt);
      stored.signature = unwrapped->signatures.empty() ? "" : unwrapped->signatures[0];
    }
    if (!is_sealed(json, store::generation_id))
      throw Failure({ErrorCode::bad_input, "it is no generation receipt, or it was changed", file.string()});
    stored.receipts.generation = {json[store::generation_id], must(canonical_json(json))};
    return stored;
  });
}

struct ReceiptReader::State {
  fs::path folder;
  std::optional<store::Log> log;

  store::Log& require_log() {
    if (!log)
      throw Failure({ErrorCode::bad_input, "it has no log, only unsigned receipts", folder.string(),
                     "the next `check --receipts` signs and logs them"});
    return *log;
  }

  [[nodiscard]] store::Checkpoint parse(const std::string& note) const {
    const auto checkpoint = store::Checkpoint::parse(note);
    if (!checkpoint) throw Failure({ErrorCode::bad_input, "the checkpoint cannot be read", folder.string()});
    return *checkpoint;
  }
};

Result<ReceiptReader> ReceiptReader::open(const fs::path& folder) {
  return guarded([&] {
    ReceiptReader reader;
    reader.state_ = std::make_shared<State>();
    reader.state_->folder = folder;
    if (fs::exists(folder / store::log_file)) {
      reader.state_->log.emplace(folder / store::log_file, system::Database::Mode::read).database().run("BEGIN");
    } else if (!fs::is_directory(folder) || store::loose_files(folder).empty()) {
      throw Failure({ErrorCode::bad_input, "it holds no receipts", folder.string()});
    }
    return reader;
  });
}

Status ReceiptReader::for_each(const std::string& prefix, const std::function<void(StoredReceipt)>& take) const {
  return guarded([&] {
    const std::string first = "sha256:" + prefix;
    if (!state_->log) {
      for (const fs::path& file : store::loose_files(state_->folder)) {
        if (file.stem().string().starts_with(prefix)) take(must(read_receipt_file(file)));
      }
      return Done{};
    }
    const std::string sql = fmt::format(
        "SELECT position, id, receipt, context, authorization, signature, (SELECT key_id FROM head) FROM bodies {} "
        "WHERE id BETWEEN ?1 AND ?1 || 'g' ORDER BY position",
        prefix.empty() ? "NOT INDEXED" : "");
    for (auto rows = state_->log->database().query(sql, {first}); rows.next();) {
      const auto text = [&](int column) { return std::string(rows.bytes(column)); };
      if (rows.bytes(2).ends_with(R"("type":"ReceiptExpiry"})")) continue;
      take({{{text(1), text(2)}, {"", text(3)}, {"", text(4)}}, rows.integer(0), text(5), text(6)});
    }
    return Done{};
  });
}

Result<std::string> ReceiptReader::checkpoint() const {
  return guarded([&] { return state_->require_log().checkpoint(); });
}

Result<std::string> ReceiptReader::inclusion_proof(const StoredReceipt& receipt) const {
  return guarded([&] {
    store::Log& log = state_->require_log();
    const std::string note = log.checkpoint();
    const std::uint64_t position = receipt.position.value_or(UINT64_MAX);
    const std::uint64_t size = state_->parse(note).size;
    auto row = log.database().query("SELECT logged_at, salt FROM log JOIN bodies USING (position) WHERE position = ?",
                                    {static_cast<std::int64_t>(position)});
    if (position >= size || !row.next())
      throw Failure({ErrorCode::bad_input, "the receipt is not in the log", state_->folder.string()});
    Json proof =
        store::start_proof("ReceiptInclusionProof", note, merkle::inclusion_proof(position, size, log.nodes()));
    proof.update({{"envelope", Json::parse(receipt.envelope())},
                  {"position", position},
                  {"logged_at", row.integer(0)},
                  {"salt", to_base64(row.bytes(1))}});
    return proof.dump();
  });
}

Result<std::string> ReceiptReader::consistency_proof(const std::string& earlier) const {
  return guarded([&] {
    store::Log& log = state_->require_log();
    const std::string note = log.checkpoint();
    const std::uint64_t from = state_->parse(earlier).size;
    const std::uint64_t to = state_->parse(note).size;
    if (from == 0 || from > to)
      throw Failure({ErrorCode::bad_input, "the earlier checkpoint is of an empty log, or of a longer one",
                     state_->folder.string()});
    Json proof = store::start_proof("LogConsistencyProof", note, merkle::consistency_proof(from, to, log.nodes()));
    proof["earlier_checkpoint"] = earlier;
    return proof.dump();
  });
}

}  // namespace evigate
