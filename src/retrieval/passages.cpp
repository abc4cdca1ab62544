#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <mutex>
#include <set>

#include "corpus/documents.hpp"
#include "evigate/core/hash.hpp"
#include "evigate/retrieval/retrievers.hpp"
#include "retrieval/passage_fields.hpp"
#include "system/failure.hpp"
#include "system/files.hpp"
#include "system/sqlite.hpp"
#include "text/sentences.hpp"
#include "text/terms.hpp"
#include "text/unicode.hpp"

namespace evigate {
namespace retrieval {
namespace {

namespace fs = std::filesystem;
using system::Database;

constexpr std::int64_t format_version = 1;
constexpr std::size_t passage_bytes = 1200;
constexpr std::size_t most_query_terms = 256;

/// Words as FTS5 indexes them, each in hex so that no text is ever its syntax. Korean is indexed by
/// pairs of syllables, which finds a noun under any particle and inside a compound.
std::vector<std::string> search_terms(std::string_view written) {
  const std::string text = text::folded(written);
  std::vector<std::string> terms;
  const auto add = [&](std::string_view term) { terms.push_back(to_hex(term)); };
  for (std::size_t at = 0; at < text.size(); at = text::word_end(text, at)) {
    const text::Script script = text::character_at(text, at).script;
    const std::string_view word = Span{at, text::word_end(text, at)}.of(text);
    constexpr std::size_t syllable = 3;
    if (script == text::Script::none) continue;
    if (script != text::Script::hangul)
      add(script == text::Script::letter ? text::english_stem(word) : std::string(word));
    if (script == text::Script::hangul && word.size() <= 2 * syllable) add(word.substr(0, syllable));
    for (std::size_t i = 0; script == text::Script::hangul && i + (2 * syllable) <= word.size(); i += syllable)
      add(word.substr(i, 2 * syllable));
  }
  return terms;
}

std::vector<Span> cut_into_passages(std::string_view text) {
  std::vector<Span> passages;
  for (const Span sentence :
       text.size() <= passage_bytes ? std::vector{Span{0, text.size()}} : text::split_sentences(text)) {
    for (const Span part : text::split_to_fit(text, sentence, passage_bytes)) {
      if (passages.empty() || part.end - passages.back().start > passage_bytes) passages.push_back(part);
      passages.back().end = part.end;
    }
  }
  return passages;
}

std::uint64_t fill(Database& database, const std::vector<fs::path>& corpus, const fs::path& skip,
                   const std::string& text_field) {
  database.run_script(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = 1;"
      "CREATE TABLE passages (id TEXT UNIQUE, text TEXT, fields TEXT); CREATE TABLE about (digest TEXT);"
      "CREATE VIRTUAL TABLE terms USING fts5(words, content = '', tokenize = 'ascii'); BEGIN");
  std::int64_t count = 0;
  Digest digest;
  corpus::read_corpus(corpus, skip, 1U << 20U, [&](corpus::Chunk chunk) {
    const std::string path = chunk.path;
    for (const corpus::Piece& piece : corpus::pieces_of(std::move(chunk), text_field)) {
      const std::string document = read_fields(piece.fields, path, piece.line).id;
      const std::vector<Span> spans = cut_into_passages(piece.text);
      for (std::size_t part = 0; part < spans.size(); ++part) {
        const std::string text = titled(piece.title, spans[part].of(piece.text));
        std::string id = document.empty() ? fmt::format("doc{}", count + 1) : document;
        if (!document.empty() && spans.size() > 1) id += fmt::format("#{}", part + 1);
        if (database.integer("SELECT 1 FROM passages WHERE id = ?", {id}) != 0) {
          throw Failure({ErrorCode::bad_input, fmt::format("the id {} is given twice", id),
                         fmt::format("{}:{}", path, piece.line)});
        }
        database.run("INSERT INTO passages (rowid, id, text, fields) VALUES (?, ?, ?, ?)",
                     {++count, id, text, piece.fields});
        database.run("INSERT INTO terms (rowid, words) VALUES (?, ?)",
                     {count, fmt::format("{}", fmt::join(search_terms(text), " "))});
        digest.add_field(text).add_field(piece.fields);
      }
    }
  });
  if (count == 0)
    throw Failure({ErrorCode::bad_input, "the corpus holds no text", corpus.empty() ? "" : corpus[0].string()});
  database.run("INSERT INTO about VALUES (?)", {digest.hex()});
  database.run_script("INSERT INTO terms (terms) VALUES ('optimize'); COMMIT");
  return static_cast<std::uint64_t>(count);
}

bool is_database(const fs::path& path) {
  std::string header;
  return fs::is_regular_file(path) && std::getline(std::ifstream(path).ignore(0), header, ' ') && header == "SQLite";
}

class Passages final : public Retriever {
 public:
  explicit Passages(const fs::path& path, bool is_built)
      : path_(path.string()), database_(is_built ? path : "", is_built ? Database::Mode::read : Database::Mode::write) {
    if (!is_built) fill(database_, {path}, "", "text");
    if (database_.integer("PRAGMA user_version") != format_version) {
      throw Failure({ErrorCode::bad_input, "it is not a passage file of version 1", path_,
                     "make one with `evigate index passages`"});
    }
    if (auto about = database_.query("SELECT digest FROM about"); about.next())
      revision_ = about.bytes(0).substr(0, 16);
  }

  [[nodiscard]] Identity identity() const override { return {.name = "bm25", .revision = revision_}; }

  [[nodiscard]] Result<Bundle> retrieve(std::string_view query, std::size_t count,
                                        Deadline /*deadline*/) const override {
    return guarded([&] {
      std::set<std::string> terms;
      for (std::string& term : search_terms(query)) {
        if (terms.size() < most_query_terms) terms.insert(std::move(term));
      }
      Bundle found;
      if (terms.empty()) return found;
      const std::string match = fmt::format("{}", fmt::join(terms, " OR "));
      const std::scoped_lock lock(mutex_);
      auto rows = database_.query(
          "SELECT id, text, fields FROM (SELECT rowid AS row, rank FROM terms WHERE terms MATCH ? ORDER BY rank, rowid "
          "LIMIT ?) AS best "
          "JOIN passages ON passages.rowid = best.row ORDER BY best.rank, best.row",
          {match, static_cast<std::int64_t>(count)});
      while (rows.next()) {
        Passage& passage = found.emplace_back(read_fields(rows.bytes(2), path_, 1));
        if (passage.item.empty()) passage.item = passage.id;
        passage.id = rows.bytes(0);
        passage.text = rows.bytes(1);
      }
      return found;
    });
  }

 private:
  std::string path_;
  mutable std::mutex mutex_;
  mutable Database database_;
  std::string revision_;
};

}  // namespace
}  // namespace retrieval

Result<std::uint64_t> build_passages(const std::vector<std::filesystem::path>& corpus, const std::filesystem::path& out,
                                     const std::string& text_field) {
  return guarded([&] {
    if (std::filesystem::exists(out))
      throw Failure({ErrorCode::bad_input, "it already exists", out.string(), "give --out a new file"});
    // It holds the documents' text, whatever their labels.
    system::PendingFile file(out.parent_path() / fmt::format(".{}.{}", out.filename().string(), ::getpid()),
                             system::private_mode);
    system::Database database(file.path(), system::Database::Mode::write);
    const std::uint64_t count = retrieval::fill(database, corpus, out, text_field);
    file.sync();
    file.publish(out);
    return count;
  });
}

Result<std::shared_ptr<const Retriever>> open_passages(const std::filesystem::path& path) {
  return guarded([&]() -> std::shared_ptr<const Retriever> {
    return std::make_shared<retrieval::Passages>(path, retrieval::is_database(path));
  });
}

}  // namespace evigate
