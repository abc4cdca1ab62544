#include "store/log.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "evigate/receipt/receipt.hpp"
#include "store/random.hpp"
#include "system/failure.hpp"
#include "system/files.hpp"

namespace evigate::store {
namespace {

namespace fs = std::filesystem;
using system::Blob;
using system::Database;

constexpr std::int64_t format_version = 1;
constexpr std::size_t hash_bytes = 32;

constexpr const char* schema = R"(
  PRAGMA journal_mode = OFF;
  PRAGMA user_version = 1;
  CREATE TABLE head (checkpoint TEXT NOT NULL, key_id TEXT NOT NULL);
  CREATE TABLE log (position INTEGER PRIMARY KEY, logged_at INTEGER NOT NULL, commitment BLOB NOT NULL, nodes BLOB NOT NULL);
  CREATE TABLE bodies (position INTEGER PRIMARY KEY, id TEXT NOT NULL, salt BLOB NOT NULL, signature BLOB NOT NULL,
                       receipt TEXT NOT NULL, context TEXT NOT NULL, authorization TEXT NOT NULL);
  CREATE INDEX bodies_by_id ON bodies (id);
)";

}  // namespace

Entry::Entry(const Receipts& its_receipts, const SigningKey& key)
    : receipts(&its_receipts),
      salt(random_bytes(hash_bytes)),
      signature(key.sign(signed_bytes(its_receipts.generation.canonical))) {}

std::vector<fs::path> loose_files(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string stem = entry.path().stem().string();
    const bool is_hash =
        stem.size() == 2 * hash_bytes && stem.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (is_hash && entry.path().extension() == ".json") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::optional<Receipt> read_loose_file(const fs::path& file) {
  const Receipt receipt{"sha256:" + file.stem().string(), std::string(system::MappedFile(file).bytes())};
  const auto json = parse_strict_json(receipt.canonical);
  const bool is_sound = json && is_sealed(*json, generation_id) && json->at(generation_id) == receipt.id &&
                        *canonical_json(*json) == receipt.canonical &&
                        json->value("format_version", nlohmann::json()) == 1;
  return is_sound ? std::optional(receipt) : std::nullopt;
}

Log::Log(const fs::path& file, Database::Mode mode) : path_(file.string()), database_(file, mode) {
  if (database_.integer("PRAGMA user_version") != format_version)
    throw Failure({ErrorCode::bad_input, "it is not a receipt log of version 1", path_});
  if (mode == Database::Mode::write) database_.run_script("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON");
}

fs::path Log::create(const fs::path& folder, const SigningKey& key) {
  const fs::path path = folder / log_file;
  if (fs::exists(path)) return path;
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  const system::FileLock lock(folder);
  if (fs::exists(path)) return path;
  system::PendingFile file(folder / ".receipts.new", system::private_mode);
  {
    Database database(file.path(), Database::Mode::write);
    database.run_script(schema);
    const Checkpoint empty{"evigate/" + to_hex(random_bytes(16)), 0, merkle::Frontier().root()};
    database.run("INSERT INTO head VALUES (?, ?)", {empty.signed_by(key), key.public_key().id()});
  }
  {
    Log log(file.path(), Database::Mode::write);
    log.database_.run_script("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    for (const fs::path& loose : loose_files(folder)) {
      if (const auto receipt = read_loose_file(loose)) log.append(std::array{Entry({*receipt}, key)}, key);
    }
    log.database_.run_script("PRAGMA journal_mode = WAL");
  }
  file.sync();
  file.publish(path);
  return path;
}

std::string Log::checkpoint() {
  auto rows = database_.query("SELECT checkpoint FROM head");
  return rows.next() ? std::string(rows.bytes(0)) : "";
}

merkle::NodeReader Log::nodes() {
  return [this](unsigned level, std::uint64_t last) {
    auto rows = database_.query("SELECT nodes FROM log WHERE position = ?", {static_cast<std::int64_t>(last)});
    if (!rows.next() || rows.bytes(0).size() < (level + 1) * hash_bytes) {
      throw Failure({ErrorCode::bad_input, fmt::format("entry {} of the log is damaged or gone", last), path_,
                     "run `evigate receipt verify`"});
    }
    return merkle::Hash(rows.bytes(0).substr(level * hash_bytes, hash_bytes));
  };
}

void Log::append(std::span<const Entry> entries, const SigningKey& key, const std::function<void()>& first) {
  std::string note = std::exchange(known_checkpoint_, {});
  database_.transact([&] {
    if (const std::string stored = checkpoint(); stored != note || note.empty()) {
      const auto head = Checkpoint::open(stored, key.public_key());
      if (!head)
        throw Failure({ErrorCode::dependency, "the log was not signed with this key", path_,
                       "set EVIGATE_SIGNING_KEY to its key, or give --receipts another folder"});
      frontier_ = merkle::Frontier(0, head->size, nodes());
      origin_ = head->origin;
      if (frontier_.root() != head->root)
        throw Failure(
            {ErrorCode::dependency, "the log does not match its checkpoint", path_, "run `evigate receipt verify`"});
    }
    if (first) first();
    const std::int64_t now = current_time().time_since_epoch().count();
    for (const Entry& entry : entries) {
      const Receipts& receipts = *entry.receipts;
      const auto position = static_cast<std::int64_t>(frontier_.size());
      const std::string commitment = commitment_of(entry.salt, receipts.generation.id);
      database_.run("INSERT INTO log VALUES (?, ?, ?, ?)",
                    {position, now, Blob{commitment}, Blob{frontier_.append(leaf_of(now, commitment))}});
      database_.run("INSERT INTO bodies VALUES (?, ?, ?, ?, ?, ?, ?)",
                    {position, receipts.generation.id, Blob{entry.salt}, Blob{entry.signature},
                     receipts.generation.canonical, receipts.context.canonical, receipts.authorization.canonical});
    }
    note = Checkpoint{origin_, frontier_.size(), frontier_.root()}.signed_by(key);
    database_.run("UPDATE head SET checkpoint = ?", {note});
  });
  known_checkpoint_ = std::move(note);
}

}  // namespace evigate::store
