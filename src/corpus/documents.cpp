#include "corpus/documents.hpp"

#include <archive.h>
#include <fmt/core.h>
#include <re2/re2.h>
#include <simdjson.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "evigate/core/names.hpp"
#include "evigate/core/span.hpp"
#include "system/failure.hpp"
#include "system/walk.hpp"
#include "text/unicode.hpp"

namespace evigate::corpus {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_line_bytes = std::size_t{256} << 20U;

[[noreturn]] void refuse(const std::string& path, std::size_t line, std::string message, std::string remedy = "") {
  throw Failure({ErrorCode::bad_input, std::move(message), line == 0 ? path : fmt::format("{}:{}", path, line),
                 std::move(remedy)});
}

class Decompressor {
 public:
  explicit Decompressor(std::string path) : path_(std::move(path)) {
    archive_read_support_filter_gzip(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    if (archive_read_open_filename(archive_.get(), path_ == "-" ? nullptr : path_.c_str(), 1U << 16U) != ARCHIVE_OK)
      fail();
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status < ARCHIVE_OK) fail();
    is_empty_ = status == ARCHIVE_EOF;
  }

  /// False at the end.
  bool append_to(std::string& bytes, std::size_t most) {
    const std::size_t before = bytes.size();
    bytes.resize(before + most);
    const la_ssize_t got = is_empty_ ? 0 : archive_read_data(archive_.get(), &bytes[before], most);
    if (got < 0) fail();
    bytes.resize(before + static_cast<std::size_t>(got));
    return got > 0;
  }

 private:
  [[noreturn]] void fail() const {
    const char* cause = archive_error_string(archive_.get());
    refuse(path_, 0, fmt::format("cannot read it: {}", cause == nullptr ? "it is damaged" : cause));
  }

  std::string path_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), &archive_read_free};
  bool is_empty_ = false;
};

/// Between a word and the space after it no token spans the cut, so the parts can be tokenised apart.
std::size_t cut_in_text(std::string_view bytes, std::size_t chunk_bytes) {
  for (const char space : {'\n', ' '}) {
    for (std::size_t at = bytes.rfind(space); at != std::string_view::npos && at > bytes.size() / 2;
         at = bytes.rfind(space, at - 1)) {
      if (text::character_before(bytes, at).script != text::Script::none) return at;
    }
  }
  return bytes.size() < 4 * chunk_bytes ? 0 : clipped(bytes, bytes.size() - 1).size();
}

void read_file(const fs::path& path, const fs::path& name, std::size_t chunk_bytes,
               const std::function<void(Chunk)>& take) {
  static const RE2 json_name(R"((?i)^-$|\.(?:jsonl|ndjson|json)(?:\.gz|\.zstd?)?$)");
  std::error_code ignored;
  Chunk next{.bytes = {},
             .path = path.string(),
             .name = name.string(),
             .is_json = RE2::PartialMatch(path.string(), json_name),
             .file_bytes = fs::is_regular_file(path, ignored) ? fs::file_size(path) : 0};
  if (path != "-" && !fs::exists(path, ignored)) refuse(next.path, 0, "there is no such file");
  Decompressor file(next.path);
  std::string held;
  const auto give = [&](std::size_t size) {
    Chunk chunk = next;
    chunk.bytes.reserve(size + simdjson::SIMDJSON_PADDING);
    chunk.bytes.assign(held, 0, size);
    held.erase(0, size);
    if (chunk.opens_file && chunk.bytes.starts_with("\xEF\xBB\xBF")) chunk.bytes.erase(0, 3);
    next.first_line += static_cast<std::size_t>(std::ranges::count(chunk.bytes, '\n'));
    next.opens_file = false;
    take(std::move(chunk));
  };
  for (std::size_t searched = 0; file.append_to(held, chunk_bytes); searched = held.size()) {
    if (held.size() > max_line_bytes)
      refuse(next.path, next.first_line, "the line is longer than 256 MiB", "split the document");
    if (held.size() < chunk_bytes || (next.is_json && held.find('\n', searched) == std::string::npos)) continue;
    if (const std::size_t cut = next.is_json ? held.rfind('\n') + 1 : cut_in_text(held, chunk_bytes); cut > 0)
      give(cut);
  }
  if (!held.empty()) give(held.size());
}

void require_utf8(const Chunk& chunk) {
  if (text::is_utf8(chunk.bytes)) return;
  std::string_view rest = chunk.bytes;
  std::size_t line = chunk.first_line;
  for (; text::is_utf8(rest.substr(0, rest.find('\n'))); ++line) rest.remove_prefix(rest.find('\n') + 1);
  refuse(chunk.path, line, "it is not UTF-8 text", "convert it with iconv, or leave it out");
}

std::string as_json(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Piece read_row(simdjson::dom::object row, const Chunk& chunk, std::size_t line, const std::string& text_field) {
  std::string_view text;
  if (row[text_field].get(text) != simdjson::SUCCESS &&
      row.at_key_case_insensitive(text_field).get(text) != simdjson::SUCCESS) {
    refuse(chunk.path, line, fmt::format("`{}` is missing, or is not text", text_field),
           "name the field with --text-field");
  }
  Piece piece{std::string(text), line};
  std::string members;
  for (const auto [key, value] : row) {
    if (value.is_string() && std::string_view(value).data() == text.data()) continue;
    if (value.is_string() && ascii_lower(key) == "title") piece.title = std::string_view(value);
    members += fmt::format("{}{}: {}", members.empty() ? "" : ", ", as_json(key), simdjson::minify(value));
  }
  piece.fields = "{" + members + "}";
  return piece;
}

}  // namespace

void read_corpus(const std::vector<fs::path>& paths, const fs::path& skip, std::size_t chunk_bytes,
                 const std::function<void(Chunk)>& take) {
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path)) {
      read_file(path, path.filename(), chunk_bytes, take);
      continue;
    }
    for (const fs::path& file : system::files_under(path, skip))
      read_file(file, file.lexically_relative(path), chunk_bytes, take);
  }
}

std::vector<Piece> pieces_of(Chunk chunk, const std::string& text_field) {
  require_utf8(chunk);
  const std::string name = as_json(chunk.name);
  std::vector<Piece> pieces;
  const auto add = [&](Piece piece) {
    piece.metadata =
        fmt::format("{{\"path\": {}, \"linenum\": {}, \"metadata\": {}}}\n", name, piece.line - 1, piece.fields);
    pieces.push_back(std::move(piece));
  };
  if (!chunk.is_json) {
    add({.text = std::move(chunk.bytes),
         .line = chunk.first_line,
         .opens_document = chunk.opens_file,
         .expected_bytes = chunk.file_bytes});
    return pieces;
  }
  chunk.bytes.reserve(chunk.bytes.size() + simdjson::SIMDJSON_PADDING);
  simdjson::dom::parser parser;
  std::size_t line = chunk.first_line;
  for (std::string_view rest = chunk.bytes; !rest.empty(); ++line) {
    const std::size_t end = std::min(rest.find('\n'), rest.size() - 1) + 1;
    const std::string_view written = trimmed(rest.substr(0, end));
    rest.remove_prefix(end);
    if (written.empty()) continue;
    simdjson::dom::object row;
    if (const auto fault = parser.parse(written.data(), written.size(), false).get(row); fault != simdjson::SUCCESS) {
      refuse(chunk.path, line, fmt::format("the line is not one JSON object: {}", simdjson::error_message(fault)),
             written.starts_with('[')
                 ? "a JSON list is not read: convert it with `jq -c '.[]'`"
                 : "give JSON Lines: one document a line, with no commas between, and LF or CRLF line ends");
    }
    add(read_row(row, chunk, line, text_field));
  }
  return pieces;
}

}  // namespace evigate::corpus
