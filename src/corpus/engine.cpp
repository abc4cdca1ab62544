#include "corpus/engine.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "corpus/manifest.hpp"
#include "evigate/core/hash.hpp"
#include "system/failure.hpp"
#include "text/unicode.hpp"

namespace evigate {
namespace corpus {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& folder, std::string message, std::string remedy) {
  throw Failure({ErrorCode::bad_input, std::move(message), folder.string(), std::move(remedy)});
}

/// The shards of a folder with no manifest, as Infini-gram leaves it.
std::set<std::size_t> shard_numbers(const fs::path& folder) {
  static const RE2 shard_name(R"((?:tokenized|table|offset)\.(\d{1,9}))");
  if (!fs::is_directory(folder)) refuse(folder, "there is no such folder", "make an index with `evigate index build`");
  if (fs::exists(folder / pending_folder))
    refuse(folder, "its build did not finish", "run `evigate index build` again");
  std::set<std::size_t> numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (std::size_t number = 0; RE2::FullMatch(entry.path().filename().string(), shard_name, &number))
      numbers.insert(number);
  }
  if (numbers.empty()) refuse(folder, "it holds no index", "make one with `evigate index build`");
  return numbers;
}

}  // namespace

Engine::Engine(const IndexOptions& options) {
  if (options.folders.empty()) refuse("", "no index was given", "");
  Digest revision;
  fs::path tokenizer;
  std::string tokenizer_digest;
  const auto agree_on = [&](const fs::path& file, const std::string& listed_digest) {
    const std::string digest = must(verify({file}));
    if (!listed_digest.empty() && digest != listed_digest) fail_damaged(file, "it does not match its checksum");
    if (!tokenizer.empty() && digest != tokenizer_digest)
      refuse(file, "it is not the same tokenizer as " + tokenizer.string(), "an index has one tokenizer");
    tokenizer = file;
    tokenizer_digest = digest;
  };
  for (const fs::path& folder : options.folders) {
    const auto manifest = Manifest::read(folder);
    if (manifest) {
      revision.add(manifest->text());
      for (std::size_t number = 0; number < manifest->shards; ++number)
        shards_.emplace_back(folder, number, manifest->token_bytes);
      const auto listed = manifest->files.find(std::string(tokenizer_file));
      if (listed != manifest->files.end()) agree_on(folder / tokenizer_file, listed->second.sha256);
      continue;
    }
    for (const std::size_t number : shard_numbers(folder))
      revision.add_field(std::to_string(shards_.emplace_back(folder, number, 0).tokens()));
    if (shards_.back().width() == 1) continue;
    if (options.tokenizer.empty() || options.tokenizer == byte_tokenizer) {
      refuse(folder,
             fmt::format("the sizes of its tokenized and table files are those of {}-byte tokens, and it does not name "
                         "its tokenizer",
                         shards_.back().width()),
             "give --tokenizer the one that it was built with, such as gpt2, llama or olmo");
    }
    agree_on(find_tokenizer(options.tokenizer, options.hub), "");
  }
  for (const Shard& shard : shards_) {
    if (shard.width() != shards_[0].width())
      shard.fail("table", "its tokens are of another width than the first shard's");
  }
  codec_ = std::make_shared<Codec>(tokenizer, shards_[0].width());
  revision_ = revision.hex().substr(0, 16);
}

Result<CorpusSize> Engine::size(Deadline /*deadline*/) const {
  CorpusSize size{.tokens_are_bytes = codec_->is_bytes()};
  for (const Shard& shard : shards_) size.tokens += shard.tokens();
  return size;
}

std::vector<Clause> Engine::encode(const CountQuery& query) const {
  const auto refuse_query = [](const char* message) { throw Failure({ErrorCode::bad_input, message}); };
  if (query.clauses.empty()) refuse_query("the query has no clause");
  if (query.window > max_window) refuse_query("the window is wider than 1,000,000 tokens");
  std::vector<Clause> clauses;
  clauses.reserve(query.clauses.size());
  for (const std::vector<std::string>& terms : query.clauses) {
    Clause& clause = clauses.emplace_back();
    for (const std::string& term : terms) {
      if (!text::is_utf8(term)) refuse_query("the query is not UTF-8");
      clause.push_back({codec_->encode_term(term)});
      if (clause.back().tokens.empty() && (query.clauses.size() > 1 || terms.size() > 1))
        refuse_query("a term beside AND or OR is empty");
      if (!query.whole_words || codec_->is_bytes()) continue;
      // After a quotation mark, or at the start of a line, a word is made of other tokens.
      if (Tokens bare = codec_->encode(term, false); bare != clause.back().tokens) clause.push_back({std::move(bare)});
    }
  }
  return clauses;
}

void Engine::locate(std::span<Needle* const> needles) const {
  std::vector<std::string_view> texts;
  texts.reserve(needles.size());
  for (const Needle* needle : needles) texts.emplace_back(needle->tokens);
  for (const Shard& shard : shards_) {
    const std::vector<Range> ranges = shard.find(texts);
    for (std::size_t i = 0; i < needles.size(); ++i) needles[i]->ranges.push_back(ranges[i]);
  }
}

Needle Engine::locate(Tokens tokens) const {
  Needle needle{std::move(tokens)};
  locate(std::array{&needle});
  return needle;
}

void Engine::for_each_match(std::vector<Clause> clauses, const Matching& matching,
                            const std::function<bool(std::size_t, std::size_t)>& take) const {
  std::ranges::stable_sort(clauses, {}, occurrences);
  for (std::size_t index = 0; index < shards_.size(); ++index) {
    const auto take_here = [&](std::size_t pointer) { return take(index, pointer); };
    if (!corpus::for_each_match(shards_[index], index, *codec_, clauses, matching, take_here)) return;
  }
}

std::uint64_t Engine::count_located(std::vector<Clause> clauses, const CountQuery& query, Deadline deadline) const {
  if (clauses.size() == 1 && !query.whole_words) return std::min(occurrences(clauses[0]), query.enough);
  std::uint64_t count = 0;
  for_each_match(std::move(clauses), {query.window, query.whole_words, deadline},
                 [&](std::size_t /*shard*/, std::size_t /*pointer*/) { return ++count < query.enough; });
  return std::min(count, query.enough);
}

std::vector<Result<Count>> Engine::count(std::span<const CountQuery> queries, Deadline deadline) const {
  std::vector<Result<std::vector<Clause>>> encoded;
  encoded.reserve(queries.size());
  std::vector<Needle*> needles;
  for (const CountQuery& query : queries) {
    auto& clauses = encoded.emplace_back(guarded([&] { return encode(query); }));
    if (!clauses) continue;
    for (Clause& clause : *clauses) {
      for (Needle& needle : clause) needles.push_back(&needle);
    }
  }
  const Status located = guarded([&] { return locate(needles), Done{}; });
  if (!located) return std::vector<Result<Count>>(queries.size(), located.error());
  std::vector<Result<Count>> counts;
  counts.reserve(queries.size());
  for (std::size_t i = 0; i < queries.size(); ++i) {
    counts.push_back(guarded([&] { return Count{count_located(must(std::move(encoded[i])), queries[i], deadline)}; }));
  }
  return counts;
}

std::map<std::uint32_t, std::uint64_t> Engine::next_tokens(const Needle& needle) const {
  std::map<std::uint32_t, std::uint64_t> counts;
  for (std::size_t index = 0; index < shards_.size(); ++index) {
    const Shard& shard = shards_[index];
    const auto next_of = [&](std::size_t rank) {
      return shard.text().substr(std::min(shard.pointer(rank) + needle.tokens.size(), shard.text().size()),
                                 shard.width());
    };
    for (Range rest = needle.ranges[index]; !rest.empty();) {
      const std::string_view next = next_of(rest.start);
      // Most runs are short, so the step grows first and then shrinks.
      std::size_t last = rest.start;
      std::size_t step = 1;
      for (; last + step < rest.end && next_of(last + step) == next; step *= 2) last += step;
      while ((step /= 2) > 0) {
        if (last + step < rest.end && next_of(last + step) == next) last += step;
      }
      const std::uint32_t id = next.empty() ? codec_->separator() : codec_->unpack(next)[0];
      counts[id == codec_->separator() ? codec_->end_of_text() : id] += last + 1 - rest.start;
      rest.start = last + 1;
    }
  }
  return counts;
}

Needle Engine::longest_suffix(std::string_view tokens) const {
  Needle longest = locate("");
  for (std::size_t found = 0, absent = (tokens.size() / codec_->width()) + 1; absent - found > 1;) {
    const std::size_t length = found + ((absent - found) / 2);
    Needle needle = locate(Tokens(tokens.substr(tokens.size() - (length * codec_->width()))));
    const bool occurs = occurrences({needle}) > 0;
    (occurs ? found : absent) = length;
    if (occurs) longest = std::move(needle);
  }
  return longest;
}

}  // namespace corpus

std::vector<std::filesystem::path> index_folders(std::string_view list) {
  if (std::error_code ignored; std::filesystem::exists(list, ignored)) return {list};
  std::vector<std::filesystem::path> folders;
  for (std::size_t comma = 0; (comma = list.find(',')) != std::string_view::npos; list.remove_prefix(comma + 1)) {
    folders.emplace_back(list.substr(0, comma));
  }
  folders.emplace_back(list);
  return folders;
}

Result<std::shared_ptr<const CorpusCounter>> open_index(const IndexOptions& options) {
  return guarded([&]() -> std::shared_ptr<const CorpusCounter> { return std::make_shared<corpus::Engine>(options); });
}

Status verify_index(const std::filesystem::path& folder) {
  return guarded([&] {
    const auto manifest = corpus::Manifest::read(folder);
    if (!manifest)
      throw Failure({ErrorCode::bad_input, "it has no manifest.json, and so no checksums", folder.string()});
    for (const auto& [name, file] : manifest->files) {
      if (must(verify({folder / name})) != file.sha256)
        corpus::fail_damaged(folder / name, "it does not match its checksum");
    }
    return Done{};
  });
}

}  // namespace evigate
