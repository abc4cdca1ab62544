#include "system/sqlite.hpp"

#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include "system/failure.hpp"

namespace evigate::system {
namespace {

std::string uri_of(const std::filesystem::path& path, Database::Mode mode) {
  const std::filesystem::path absolute = std::filesystem::absolute(path);
  std::string uri = "file://";
  for (const char c : absolute.string())
    uri += c == '?' || c == '#' || c == '%' ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string{c};
  // A copy in a folder that we cannot write to has no room for SQLite's lock files.
  const bool is_frozen = mode == Database::Mode::read && ::access(absolute.parent_path().c_str(), W_OK) != 0 &&
                         !std::filesystem::exists(absolute.string() + "-wal");
  return is_frozen ? uri + "?immutable=1" : uri;
}

}  // namespace

Database::Database(const std::filesystem::path& path, Mode mode)
    : path_(path.string()), handle_(nullptr, &sqlite3_close) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(
      path.empty() ? "" : uri_of(path, mode).c_str(), &opened,
      SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI | SQLITE_OPEN_READWRITE | (mode == Mode::write ? SQLITE_OPEN_CREATE : 0),
      nullptr);
  handle_.reset(opened);
  check(status);
  sqlite3_busy_timeout(opened, 60'000);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  // Opened read-only, it could not tidy its write-ahead log away afterwards.
  if (mode == Mode::read) run_script("PRAGMA query_only = ON");
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const bool is_damage = status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR;
  throw Failure({is_damage ? ErrorCode::bad_input : ErrorCode::dependency, sqlite3_errmsg(handle_.get()), path_,
                 is_damage ? "the file is damaged, or is not ours" : "check the disk and the file's permissions"});
}

Database::Rows Database::query(std::string_view sql, std::initializer_list<SqlValue> values) {
  auto found = prepared_.find(sql);
  if (found == prepared_.end()) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
    found = prepared_.try_emplace(std::string(sql), statement, &sqlite3_finalize).first;
  }
  sqlite3_stmt* statement = found->second.get();
  int place = 0;
  // SQLite takes a null pointer for NULL, even with a size of 0.
  const auto start = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  for (const SqlValue& value : values) {
    ++place;
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      check(sqlite3_bind_int64(statement, place, *number));
    } else if (const auto* text = std::get_if<std::string_view>(&value)) {
      check(sqlite3_bind_text64(statement, place, start(*text), text->size(), SQLITE_STATIC, SQLITE_UTF8));
    } else if (const auto* blob = std::get_if<Blob>(&value)) {
      check(sqlite3_bind_blob64(statement, place, start(blob->bytes), blob->bytes.size(), SQLITE_STATIC));
    } else {
      check(sqlite3_bind_null(statement, place));
    }
  }
  return {*this, statement};
}

void Database::run(std::string_view sql, std::initializer_list<SqlValue> values) { query(sql, values).next(); }

std::int64_t Database::integer(std::string_view sql, std::initializer_list<SqlValue> values) {
  Rows rows = query(sql, values);
  return rows.next() ? rows.integer(0) : 0;
}

void Database::run_script(const char* sql) { check(sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr)); }

void Database::roll_back() noexcept { sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

Database::Rows::Rows(const Database& database, sqlite3_stmt* statement)
    : database_(&database), statement_(statement, &sqlite3_reset) {}

bool Database::Rows::next() {
  const int status = sqlite3_step(statement_.get());
  database_->check(status);
  return status == SQLITE_ROW;
}

bool Database::Rows::is_null(int column) const { return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL; }

std::int64_t Database::Rows::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string_view Database::Rows::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

}  // namespace evigate::system
