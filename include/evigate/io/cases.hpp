#pragma once

#include <filesystem>
#include <functional>
#include <istream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/core/result.hpp"

// Reads cases from JSON Lines, JSON, YAML and CSV, one at a time. Link `evigate::io`.
namespace evigate {

/// One row of a file. If it has an error, only its case's `id` and `expect` mean anything.
struct CaseRow {
  Case subject;
  std::string place;  ///< File and line.
  std::optional<Error> error{};
};

/// Puts a row's file and line before a fault in its input.
inline Error located(Error error, const std::string& place) {
  if (error.code == ErrorCode::bad_input) error.place = place + (error.place.empty() ? "" : ": " + error.place);
  return error;
}

struct ReadOptions {
  bool follow_paths = true;      ///< Whether a block may be a path. Switch it off for untrusted cases.
  bool needs_answer = true;      ///< Without it, `contexts` and `answer` may be absent.
  bool needs_contexts = false;   ///< Even without an answer.
  std::filesystem::path skip{};  ///< A file that a walk leaves out, such as the run's own output.
  /// From one of our fields to where rows hold it, such as `docs[].text`. Other tools' names need none.
  std::map<std::string, std::string> map{};
  /// Told, once for each file, which fields were read under other names.
  std::function<void(const std::string&)> on_renaming{};
};

/// Rows with no `id` are numbered across all that one reader reads. Not for many threads at once.
class CaseReader {
 public:
  using Sink = std::function<void(CaseRow)>;
  explicit CaseReader(ReadOptions options = {});

  /// A file, or a folder's .jsonl, .ndjson, .json, .yaml, .yml, .csv and .tsv files in order of name. A
  /// fault, in one row or in a whole file, arrives as a row with an error.
  void read(const std::filesystem::path& path, const Sink& sink);

  /// `name` goes into messages, and its extension, if it has one, tells the format.
  void read(std::istream& stream, const std::string& name, const Sink& sink);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Exactly one case, from JSON text.
CaseRow read_json_case(std::string_view json, const ReadOptions& options = {});

/// Whether a label such as "faithful" or "No" says that the answer is faithful.
std::optional<bool> read_human_verdict(std::string_view label);

/// A date or time, as a case may spell it. `place` goes into the message.
Result<Instant> read_time(const std::string& text, const std::string& place);

/// Each line of a text file, whatever its line ends, and without a byte order mark.
void for_each_line(std::istream& stream, const std::function<void(std::string_view)>& take);

/// All the cases at a path, or the first fault.
Result<std::vector<Case>> load_cases(const std::filesystem::path& path);

/// A pack from a file of its own, or from the `pack` block of a case file.
Result<std::shared_ptr<const PackIndex>> load_pack(const std::filesystem::path& path);

}  // namespace evigate
