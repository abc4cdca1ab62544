#include "evigate/store/audit.hpp"

#include <fmt/core.h>

#include "evigate/core/threads.hpp"
#include "evigate/receipt/receipt.hpp"
#include "store/log.hpp"
#include "store/proofs.hpp"
#include "system/failure.hpp"
#include "system/parallel.hpp"

namespace evigate {
namespace store {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::size_t most_faults = 1000;

struct Body {
  std::uint64_t position;
  std::string id;
  std::string signature;
  std::string receipt;
  std::string context;
  std::string authorization;
  std::string fault{};
  Json expired{};  ///< The ranges that it lists, if it is a sound expiry record.
};

bool is_linked(const Json& receipt, const char* block, const char* id_field, const std::string& text) {
  const Json id = receipt.contains(block) ? receipt[block].value(id_field, Json()) : Json();
  if (id.is_null()) return text.empty();
  const auto linked = parse_strict_json(text);
  return linked && is_sealed(*linked, id_field) && linked->at(id_field) == id && *canonical_json(*linked) == text;
}

void check_body(Body& body, const PublicKey& key) {
  if (!key.verifies(signed_bytes(body.receipt), body.signature)) {
    body.fault = "its receipt was changed, or was not signed with this key";
    return;
  }
  const Json receipt = Json::parse(body.receipt);
  const bool is_expiry = receipt.contains(expiry_id);
  if (receipt.value(is_expiry ? expiry_id : generation_id, body.id) != body.id)
    body.fault = "it holds another entry's receipt";
  if (!is_linked(receipt, "context", "compiler_receipt_id", body.context))
    body.fault = "its context receipt was changed";
  if (!is_linked(receipt, "authorization", "authorization_receipt_id", body.authorization))
    body.fault = "its authorization receipt was changed";
  if (is_expiry && body.fault.empty()) body.expired = receipt.at("ranges");
}

class Auditor {
 public:
  Auditor(const fs::path& folder, const AuditOptions& options, const PublicKey& key)
      : folder_(folder), options_(options), key_(key) {}

  Audit run() && {
    const Status status = guarded([&] {
      Log log(folder_ / log_file, system::Database::Mode::read);
      log.database().run("BEGIN");
      check(log);
      return Done{};
    });
    if (!status && status.error().code != ErrorCode::bad_input) throw Failure(status.error());
    if (!status) fail({}, "", "the log cannot be read: " + status.error().message);
    return std::move(audit_);
  }

 private:
  void fail(std::optional<std::uint64_t> position, std::string_view id, std::string message) {
    if (audit_.faults.size() < most_faults) audit_.faults.push_back({position, std::string(id), std::move(message)});
  }

  void check(Log& log) {
    const auto head = Checkpoint::open(log.checkpoint(), key_);
    if (!head) return fail({}, "", "the checkpoint was changed, or was not signed with this key");
    const bool is_whole = walk(log, head->size);
    if (is_whole && frontier_.root() != head->root)
      fail({}, "", "the log was rewritten: it does not give the signed root");
    for (std::uint64_t position = 0; position < is_missing_.size(); ++position) {
      if (is_missing_[position]) fail(position, "", "its receipt is gone, and did not expire");
    }
    if (log.database().integer("SELECT count(*) FROM bodies WHERE position NOT IN (SELECT position FROM log)") > 0)
      fail({}, "", "it holds receipts that are not in the log");
    if (log.database().integer("SELECT count(*) = 1 AND key_id = ? FROM head", {key_.id()}) == 0)
      fail({}, "", "it names another key");
    if (auto rows = log.database().query("PRAGMA integrity_check(1)"); rows.next() && rows.bytes(0) != "ok")
      fail({}, "", fmt::format("the file is damaged: {}", rows.bytes(0)));
    for (const fs::path& file : loose_files(folder_)) {
      const auto receipt = read_loose_file(file);
      if (!receipt || log.database().integer("SELECT 1 FROM bodies WHERE id = ?", {receipt->id}) == 0) {
        fail({}, "sha256:" + file.stem().string(), "its file was changed, or is not in the log");
      }
    }
    if (!options_.earlier_checkpoint.empty() && is_whole) check_growth(log, *head);
  }

  void check_growth(Log& log, const Checkpoint& head) {
    const auto earlier = Checkpoint::open(options_.earlier_checkpoint, key_);
    if (!earlier) return fail({}, "", "the earlier checkpoint was not signed with this key");
    if (earlier->origin != head.origin) return fail({}, "", "the earlier checkpoint is of another log");
    if (earlier->size > head.size)
      return fail(head.size, "", fmt::format("the log was rolled back: it once had {} entries", earlier->size));
    if (merkle::Frontier(0, earlier->size, log.nodes()).root() != earlier->root)
      fail({}, "", "the log does not extend the earlier checkpoint");
  }

  /// False if entries are missing, or are past the checkpoint.
  bool walk(Log& log, std::uint64_t size) {
    bool is_whole = true;
    std::uint64_t next = 0;
    const auto expect = [&](std::uint64_t position) {
      if (position > next)
        fail(next, "",
             position - next == 1 ? "it was dropped from the log"
                                  : fmt::format("it and the next {} were dropped from the log", position - next - 1));
      is_whole = is_whole && position == next;
    };
    auto rows = log.database().query(
        "SELECT position, logged_at, commitment, nodes, id, salt, signature, receipt, context, authorization FROM log "
        "LEFT JOIN bodies USING (position) ORDER BY position");
    while (rows.next()) {
      const auto position = static_cast<std::uint64_t>(rows.integer(0));
      const auto text = [&](int column) { return std::string(rows.bytes(column)); };
      if (position >= size) {
        fail(position, rows.bytes(4), "it is past the signed checkpoint");
        continue;
      }
      expect(position);
      next = position + 1;
      check_place(position, rows.bytes(4), leaf_of(rows.integer(1), rows.bytes(2)), rows.bytes(3), is_whole);
      is_missing_.resize(next);
      is_missing_[position] = rows.is_null(4);
      if (rows.is_null(4)) continue;
      if (commitment_of(rows.bytes(5), rows.bytes(4)) != rows.bytes(2))
        fail(position, rows.bytes(4), "this receipt is not the one that was logged here");
      bodies_.push_back({position, text(4), text(6), text(7), text(8), text(9)});
      if (bodies_.size() == 1024) check_bodies();
    }
    check_bodies();
    expect(size);
    return is_whole;
  }

  /// An entry stores its own leaf and the subtrees that it completes. The first that differ locate a change.
  void check_place(std::uint64_t position, std::string_view id, const merkle::Hash& leaf, std::string_view nodes,
                   bool is_whole) {
    if (!nodes.starts_with(leaf)) fail(position, id, "its entry in the log was changed");
    if (!is_whole || frontier_.append(leaf) == nodes || std::exchange(has_diverged_, true) || !nodes.starts_with(leaf))
      return;
    const std::uint64_t reach = std::uint64_t{1} << static_cast<unsigned>(std::countr_one(position));
    fail(position, id,
         reach == 1 ? "it was moved or changed"
                    : fmt::format("it, or one of the {} before it, was moved or changed", reach - 1));
  }

  void check_bodies() {
    system::parallel_for(thread_count(options_.threads), bodies_.size(),
                         [&](std::size_t i) { check_body(bodies_[i], key_); });
    for (Body& body : std::exchange(bodies_, {})) {
      if (!body.fault.empty()) fail(body.position, body.id, std::move(body.fault));
      if (body.expired.is_null()) ++audit_.receipts;
      for (const Json& range : body.expired) {
        for (std::uint64_t position = range.at(0);
             position < std::min<std::uint64_t>(range.at(1).get<std::uint64_t>(), body.position); ++position) {
          audit_.expired += is_missing_[position] ? 1 : 0;
          is_missing_[position] = false;
        }
      }
    }
  }

  const fs::path& folder_;
  const AuditOptions& options_;
  const PublicKey& key_;
  Audit audit_;
  merkle::Frontier frontier_;
  std::vector<Body> bodies_;
  std::vector<bool> is_missing_;
  bool has_diverged_ = false;
};

Audit verify_unsigned(const fs::path& folder, const AuditOptions& options) {
  Audit audit;
  for (const fs::path& file : loose_files(folder)) {
    ++audit.unsigned_receipts;
    if (!read_loose_file(file)) audit.faults.push_back({{}, "sha256:" + file.stem().string(), "its file was changed"});
  }
  if (audit.unsigned_receipts == 0) throw Failure({ErrorCode::bad_input, "it holds no receipts", folder.string()});
  if (options.requires_signatures || !options.earlier_checkpoint.empty())
    audit.faults.push_back({{}, "", "there is no log, and nothing here is signed"});
  return audit;
}

/// Half-open runs of the positions that are due. Expiry records themselves never are.
Json due_ranges(system::Database& database, Instant before) {
  Json ranges = Json::array();
  auto rows = database.query(
      R"(SELECT position FROM log JOIN bodies USING (position) WHERE logged_at < ? AND receipt NOT LIKE '%"type":"ReceiptExpiry"}' ORDER BY position)",
      {before.time_since_epoch().count()});
  while (rows.next()) {
    if (ranges.empty() || ranges.back()[1] != rows.integer(0)) ranges.push_back({rows.integer(0), 0});
    ranges.back()[1] = rows.integer(0) + 1;
  }
  return ranges;
}

std::uint64_t expire(const fs::path& folder, const SigningKey& key, Instant before) {
  const Audit audit = must(verify_receipts(folder, {.key = key.public_key()}));
  if (!audit.faults.empty())
    throw Failure({ErrorCode::bad_input, "it does not verify, so nothing was erased", folder.string(),
                   "run `evigate receipt verify`"});
  Log log(Log::create(folder, key), system::Database::Mode::write);
  system::Database& database = log.database();
  const Json ranges = due_ranges(database, before);
  // The log holds its own copy of each, so none is lost if this stops half way.
  for (const fs::path& file : loose_files(folder)) {
    const std::string id = "sha256:" + file.stem().string();
    if (database.integer("SELECT logged_at < ? FROM bodies JOIN log USING (position) WHERE id = ?",
                         {before.time_since_epoch().count(), id}) != 0)
      fs::remove(file);
  }
  std::uint64_t count = 0;
  if (!ranges.empty()) {
    const Receipts record{must(
        seal({{"type", "ReceiptExpiry"}, {"format_version", 1}, {"before", format_time(before)}, {"ranges", ranges}},
             expiry_id))};
    log.append(std::array{Entry(record, key)}, key, [&] {
      for (const Json& range : ranges) {
        database.run("DELETE FROM bodies WHERE position >= ? AND position < ?",
                     {range[0].get<std::int64_t>(), range[1].get<std::int64_t>()});
        count += static_cast<std::uint64_t>(database.integer("SELECT changes()"));
      }
    });
  }
  // Pages that were split or logged earlier may still hold copies.
  database.run_script("VACUUM");
  if (database.integer("PRAGMA wal_checkpoint(TRUNCATE)") != 0) {
    throw Failure(
        {ErrorCode::dependency, "a reader kept the erased receipts on the disk", folder.string(), "run it again"});
  }
  return count;
}

}  // namespace
}  // namespace store

Result<Audit> verify_receipts(const std::filesystem::path& path, const AuditOptions& options) {
  return guarded([&] {
    const bool is_folder = std::filesystem::is_directory(path);
    if (is_folder && !std::filesystem::exists(path / store::log_file)) return store::verify_unsigned(path, options);
    const nlohmann::json document = is_folder ? nullptr : store::read_json_file(path);
    if (!options.key)
      throw Failure({ErrorCode::bad_input, "there is no key to verify it with", path.string(),
                     "give --key the signer's public key"});
    if (is_folder) return store::Auditor(path, options, *options.key).run();
    Audit audit{.receipts = document.contains("earlier_checkpoint") ? 0U : 1U};
    if (auto fault = store::find_fault(document, *options.key)) audit.faults.push_back({.message = *std::move(fault)});
    return audit;
  });
}

Result<std::uint64_t> expire_receipts(const std::filesystem::path& folder, const SigningKey& key, Instant before) {
  return guarded([&] { return store::expire(folder, key, before); });
}

}  // namespace evigate
