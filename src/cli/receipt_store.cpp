// The commands that read, verify and expire a store.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/receipt_refs.hpp"
#include "cli/session.hpp"
#include "evigate/receipt/canonical.hpp"
#include "system/failure.hpp"

namespace evigate::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string store_of(const Options& options, const Session& session) {
  const std::string store = options.files.empty() ? session.config().receipts.string() : options.files[0];
  if (store.empty()) throw Failure({ErrorCode::bad_input, "there is no store", "", "give its folder"});
  return store;
}

/// Line ends that an editor or Git changed are put back.
std::string read_checkpoint(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string note;
  if (file && !std::filesystem::is_directory(path))
    for_each_line(file, [&](std::string_view line) { note.append(line).push_back('\n'); });
  if (note.empty())
    throw Failure({ErrorCode::bad_input, "it holds no checkpoint", path, "make one with `evigate receipt checkpoint`"});
  return note;
}

std::string report_of(const Audit& audit, bool as_json) {
  Json faults = Json::array();
  std::string text;
  for (const Audit::Fault& fault : audit.faults) {
    faults.push_back({{"position", fault.position ? Json(*fault.position) : Json()},
                      {"receipt_id", fault.receipt_id},
                      {"message", fault.message}});
    const std::string where =
        fmt::format("{} {}", fault.position ? fmt::format("entry {}", *fault.position) : "", fault.receipt_id);
    text += printable(fmt::format("{}{}{}", trimmed(where), trimmed(where).empty() ? "" : ": ", fault.message)) + '\n';
  }
  if (as_json) {
    const Json line = {{"verified", faults.empty()},
                       {"receipts", audit.receipts},
                       {"expired", audit.expired},
                       {"unsigned", audit.unsigned_receipts},
                       {"faults", faults}};
    return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
  }
  if (!faults.empty()) return text + fmt::format("FAILED: {}\n", counted(faults.size(), "fault"));
  if (audit.unsigned_receipts > 0)
    return fmt::format("NOT SIGNED: {} of format version 1 match their hashes, which is all that can be checked\n",
                       counted(audit.unsigned_receipts, "receipt"));
  return fmt::format("verified: {}{}\n", counted(audit.receipts, "receipt"),
                     audit.expired == 0 ? "" : fmt::format(", and {} expired", audit.expired));
}

}  // namespace

void receipt_verify(const Options& options, Session& session) {
  AuditOptions audit_options{.requires_signatures = !options.receipt.key.empty(),
                             .threads = session.config().judge.threads};
  audit_options.key = session.trusted_key();
  if (!options.receipt.checkpoint.empty())
    audit_options.earlier_checkpoint = read_checkpoint(options.receipt.checkpoint);
  const Audit audit = must(verify_receipts(store_of(options, session), audit_options));
  session.write(report_of(audit, options.format == "jsonl"));
  session.raise_exit_code(audit.faults.empty() ? 0 : 1);
}

void receipt_expire(const Options& options, Session& session) {
  const auto days = options.receipt.keep_days ? options.receipt.keep_days : session.config().keep_receipts_days;
  if (options.receipt.before.empty() && !days)
    throw Failure({ErrorCode::bad_input, "nothing says which receipts are due", "", "give --keep-days or --before"});
  // The clock counts whole seconds, and this one has begun.
  const Instant before = options.receipt.before.empty()
                             ? current_time() + std::chrono::seconds(1) - std::chrono::days(days.value_or(0))
                             : must(read_time(options.receipt.before, "--before"));
  const std::string store = store_of(options, session);
  const SigningKey key =
      must(users_signing_key(std::filesystem::exists(store + "/receipts.db") ? IfAbsent::fail : IfAbsent::create));
  session.write(fmt::format("erased {}\n", counted(must(expire_receipts(store, key, before)), "receipt")));
}

void receipt_list(const Options& options, Session& session) {
  must(must(ReceiptReader::open(store_of(options, session))).for_each("", [&](const StoredReceipt& stored) {
    const Receipt& receipt = stored.receipts.generation;
    if (options.format == "jsonl") return session.write(receipt.canonical + '\n');
    const nlohmann::json json = must(parse_strict_json(receipt.canonical));
    session.write(printable(fmt::format("{}  {}  {:<10} {}", receipt.id, json.value("checked_at", ""),
                                        json.value("result", ""), json.at("question_id").dump())) +
                  '\n');
  }));
}

void receipt_show(const Options& options, Session& session) {
  const ReceiptRef ref(options.files.at(0), session.config().receipts);
  const StoredReceipt stored = ref.read_one();
  const std::string& part = options.receipt.part;
  std::string text = stored.receipts.generation.canonical;
  if (part == "context") text = stored.receipts.context.canonical;
  if (part == "authorization") text = stored.receipts.authorization.canonical;
  if (part == "envelope") text = stored.signature.empty() ? "" : stored.envelope();
  if (part == "proof") text = must(must(ReceiptReader::open(ref.path)).inclusion_proof(stored));
  if (text.empty())
    throw Failure({ErrorCode::bad_input, fmt::format("this receipt has no {}", part), options.files[0]});
  // In a file, these must be exactly the bytes that were signed.
  session.write(session.writes_to_terminal() ? text + '\n' : text);
}

void receipt_checkpoint(const Options& options, Session& session) {
  const ReceiptReader reader = must(ReceiptReader::open(store_of(options, session)));
  const std::string& since = options.receipt.checkpoint;
  session.write(since.empty() ? must(reader.checkpoint())
                              : must(reader.consistency_proof(read_checkpoint(since))) + '\n');
}

void receipt_key(const Options& /*options*/, Session& session) {
  session.write(must(users_signing_key()).public_key().pem());
}

}  // namespace evigate::cli
