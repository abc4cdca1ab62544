#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

// SQLite, with faults thrown as a Failure that names the file. A connection is for one thread at a time.
namespace evigate::system {

struct Blob {
  std::string_view bytes;
};
using SqlValue = std::variant<std::nullptr_t, std::int64_t, std::string_view, Blob>;

class Database {
 public:
  enum class Mode : std::uint8_t { read, write };
  /// An empty path is a temporary file that goes with the connection.
  Database(const std::filesystem::path& path, Mode mode);

  /// A running statement. What was bound to it must outlive it.
  class Rows {
   public:
    Rows(const Database& database, sqlite3_stmt* statement);
    bool next();
    [[nodiscard]] bool is_null(int column) const;
    [[nodiscard]] std::int64_t integer(int column) const;
    /// Valid until the next row.
    [[nodiscard]] std::string_view bytes(int column) const;

   private:
    const Database* database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  };

  /// Statements are prepared once, so one text of SQL can run only once at a time.
  Rows query(std::string_view sql, std::initializer_list<SqlValue> values = {});
  void run(std::string_view sql, std::initializer_list<SqlValue> values = {});
  /// The first column of the first row, or 0.
  std::int64_t integer(std::string_view sql, std::initializer_list<SqlValue> values = {});
  void run_script(const char* sql);

  /// Runs `work` as one write transaction, which an exception undoes.
  template <class Work>
  void transact(const Work& work) {
    run("BEGIN IMMEDIATE");
    try {
      work();
      run("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  void check(int status) const;
  void roll_back() noexcept;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> prepared_;
};

}  // namespace evigate::system
