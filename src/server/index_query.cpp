#include "server/index_query.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <random>

#include "evigate/core/names.hpp"

namespace evigate::server {
namespace {

using Json = nlohmann::json;
using corpus::Clause;
using corpus::Needle;
using corpus::occurrences;

constexpr std::size_t max_characters = 1000;
constexpr std::size_t max_tokens = 500;
constexpr std::size_t max_terms = 4;

/// Infini-gram reports a value that is out of range with HTTP 200.
[[noreturn]] void out_of_range(const std::string& message) { throw Refusal(200, message); }

bool is_list_of(const Json& value, std::size_t depth) {
  if (depth == 0) return value.is_number_integer();
  return value.is_array() &&
         std::ranges::all_of(value, [&](const Json& element) { return is_list_of(element, depth - 1); });
}

class Query {
 public:
  Query(const corpus::Engine& engine, Json fields, Deadline deadline)
      : engine_(engine), codec_(engine.codec()), fields_(std::move(fields)), deadline_(deadline) {}

  Json answer(const std::string& type) {
    using Handler = Json (Query::*)();
    static const std::map<std::string, Handler> handlers = {{"count", &Query::count},
                                                            {"count_cnf", &Query::count},
                                                            {"prob", &Query::prob},
                                                            {"ntd", &Query::ntd},
                                                            {"infgram_prob", &Query::infgram_prob},
                                                            {"infgram_ntd", &Query::infgram_ntd},
                                                            {"find", &Query::find},
                                                            {"find_cnf", &Query::find_cnf},
                                                            {"search_docs", &Query::search_docs},
                                                            {"search_docs_cnf", &Query::search_docs},
                                                            {"get_doc_by_rank", &Query::doc_by_rank},
                                                            {"get_doc_by_ptr", &Query::doc_by_pointer}};
    if (fields_.contains("query") == fields_.contains("query_ids"))
      throw Refusal(400, "Exactly one of query and query_ids must be present!");
    const auto handler = handlers.find(type);
    if (handler == handlers.end()) throw Refusal(400, "Invalid query_type: " + std::string(clipped(type, 200)));
    Json ids = fields_.contains("query") ? tokenize(fields_["query"]) : fields_["query_ids"];
    for (const char* key : {"query", "query_ids"}) fields_.erase(key);
    Json names = read_ids(ids);
    const auto started = std::chrono::steady_clock::now();
    Json reply;
    try {
      locate();
      reply = (this->*handler->second)();
    } catch (const Refusal& refusal) {
      if (refusal.status != 200) throw;
      reply = {{"error", refusal.what()}};
    }
    if (!reply.contains("error") && !fields_.empty())
      throw Refusal(500, "This query takes no field " + fields_.begin().key());
    reply["latency"] = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - started).count();
    reply["token_ids"] = std::move(ids);
    reply["tokens"] = std::move(names);
    return reply;
  }

 private:
  struct Place {
    std::size_t shard;
    std::size_t pointer;
  };

  [[nodiscard]] Json tokenize(const Json& query) const {
    if (!query.is_string()) out_of_range("query must be a string!");
    const auto& text = query.get_ref<const std::string&>();
    if (CodePointIndex(text)(text.size()) > max_characters)
      out_of_range("Please limit your input to <= 1000 characters!");
    Json ids = Json::array();
    for (const std::vector<std::string>& terms : parse_clauses(text)) {
      Json& clause = ids.emplace_back();
      for (const std::string& term : terms) clause.push_back(codec_.unpack(codec_.encode_term(term)));
    }
    return ids.size() == 1 && ids[0].size() == 1 ? ids[0][0] : ids;
  }

  Json read_term(const Json& ids, Clause& clause) {
    tokens_read_ += ids.size();
    if (tokens_read_ > max_tokens) out_of_range("Please limit your input to <= 500 tokens!");
    Json names = Json::array();
    for (const Json& id : ids) {
      if (id.get<std::uint64_t>() >= codec_.vocabulary() && id != codec_.separator())
        out_of_range("Some item(s) in your query_ids are out-of-range!");
      names.push_back(codec_.name_of(id));
    }
    clause.push_back({codec_.pack(ids.get<std::vector<std::uint32_t>>())});
    return names;
  }

  /// Gives the tokens' names, in the same shape.
  Json read_ids(const Json& ids) {
    is_plain_ = is_list_of(ids, 1);
    if (is_plain_) return read_term(ids, clauses_.emplace_back());
    if (!is_list_of(ids, 3)) out_of_range("query_ids must be a list of integers, or a triply-nested list of integers!");
    if (ids.size() > max_terms) out_of_range("Please enter at most 4 disjunctive clauses!");
    Json names = Json::array();
    for (const Json& terms : ids) {
      if (terms.size() > max_terms) out_of_range("Please enter at most 4 terms in each disjunctive clause!");
      Clause& clause = clauses_.emplace_back();
      Json& named = names.emplace_back(Json::array());
      for (const Json& term : terms) named.push_back(read_term(term, clause));
    }
    return names;
  }

  void locate() {
    std::vector<Needle*> needles;
    for (Clause& clause : clauses_) {
      const bool has_empty =
          clause.empty() || std::ranges::any_of(clause, [](const Needle& needle) { return needle.tokens.empty(); });
      if (has_empty && !is_plain_)
        out_of_range(fmt::format("cnf must be a non-empty, triply-nested list of integers in range [0, {}]",
                                 codec_.separator()));
      for (Needle& needle : clause) needles.push_back(&needle);
    }
    engine_.locate(needles);
  }

  std::size_t option(const char* name, std::size_t absent, std::size_t most) {
    const Json value = fields_.value(name, Json());
    fields_.erase(name);
    if (value.is_null()) return absent;
    if (!value.is_number_unsigned() || value == 0 || value > most)
      out_of_range(fmt::format("{} must be an integer in [1, {}]!", name, most));
    return value;
  }

  std::size_t required(const char* name, std::size_t bound) {
    if (!fields_.contains(name)) throw Refusal(400, fmt::format("Missing required field: '{}'", name));
    const Json value = fields_[name];
    fields_.erase(name);
    if (!value.is_number_unsigned() || value >= bound)
      out_of_range(fmt::format("{} must be an integer in range [0, {})", name, bound));
    return value;
  }

  [[nodiscard]] const Needle& only_needle() const {
    if (!is_plain_) out_of_range("This query type takes no AND or OR!");
    return clauses_[0][0];
  }

  /// Counts every match, and keeps the places of up to `max_clause_freq`.
  std::uint64_t match(std::vector<Place>* places) {
    const std::size_t most_listed = option("max_clause_freq", 50'000, 500'000);
    const corpus::Matching matching{.window = option("max_diff_tokens", 100, 1000), .deadline = deadline_};
    if (places == nullptr && clauses_.size() == 1) return occurrences(clauses_[0]);
    std::uint64_t count = 0;
    engine_.for_each_match(clauses_, matching, [&](std::size_t shard, std::size_t pointer) {
      if (++count <= most_listed && places != nullptr) places->push_back({shard, pointer});
      return clauses_.size() > 1 || count < most_listed;
    });
    return clauses_.size() > 1 ? count : occurrences(clauses_[0]);
  }

  Json count() {
    Json reply = {{"count", is_plain_ ? occurrences(clauses_[0]) : match(nullptr)}, {"approx", false}};
    // Our own client asks for the corpus's size first, and learns from this that it may send batches.
    if (tokens_read_ == 0) reply["evigate"] = EVIGATE_VERSION;
    return reply;
  }

  [[nodiscard]] std::string_view prompt() const {
    const std::string_view tokens = only_needle().tokens;
    if (tokens.empty()) out_of_range("Please provide a non-empty query!");
    return tokens.substr(0, tokens.size() - codec_.width());
  }

  [[nodiscard]] Json chance_after(const Needle& context) const {
    const std::uint64_t seen = occurrences({context});
    const std::uint64_t continued =
        occurrences({engine_.locate(context.tokens + only_needle().tokens.substr(prompt().size()))});
    return {{"prompt_cnt", seen},
            {"cont_cnt", continued},
            {"prob", seen == 0 ? -1 : static_cast<double>(continued) / static_cast<double>(seen)}};
  }

  Json distribution_after(const Needle& context) {
    option("max_support", 1000, 1000);
    const std::uint64_t seen = occurrences({context});
    Json results = Json::object();
    for (const auto& [id, count] : engine_.next_tokens(context)) {
      std::string name = codec_.name_of(id);
      RE2::GlobalReplace(&name, byte_level_space(), " ");
      results[std::to_string(id)] = {
          {"cont_cnt", count}, {"prob", static_cast<double>(count) / static_cast<double>(seen)}, {"token", name}};
    }
    return {{"prompt_cnt", seen}, {"approx", false}, {"result_by_token_id", std::move(results)}};
  }

  static const RE2& byte_level_space() {
    static const RE2 mark("Ġ");
    return mark;
  }

  [[nodiscard]] Json with_suffix(Json reply, const Needle& suffix) const {
    reply.update(
        {{"suffix_len", suffix.tokens.size() / codec_.width()}, {"longest_suffix", codec_.display(suffix.tokens)}});
    return reply;
  }

  // NOLINTBEGIN(readability-make-member-function-const): handlers share one type
  Json prob() { return chance_after(engine_.locate(corpus::Tokens(prompt()))); }
  Json ntd() { return distribution_after(only_needle()); }

  Json infgram_prob() {
    const Needle suffix = engine_.longest_suffix(prompt());
    return with_suffix(chance_after(suffix), suffix);
  }

  Json infgram_ntd() {
    const Needle suffix = engine_.longest_suffix(only_needle().tokens);
    return with_suffix(distribution_after(suffix), suffix);
  }

  Json find() {
    Json segments = Json::array();
    for (const corpus::Range& range : only_needle().ranges) segments.push_back({range.start, range.end});
    return {{"cnt", occurrences(clauses_[0])}, {"segment_by_shard", std::move(segments)}};
  }
  // NOLINTEND(readability-make-member-function-const)

  Json find_cnf() {
    std::vector<Place> places;
    const std::uint64_t count = match(&places);
    std::vector<std::vector<std::size_t>> pointers(engine_.shards().size());
    for (const Place& place : places) pointers[place.shard].push_back(place.pointer);
    return {{"cnt", count}, {"approx", false}, {"ptrs_by_shard", pointers}};
  }

  /// The shown tokens as text, with each term under the number of its clause.
  [[nodiscard]] Json spans_of(std::string_view shown) const {
    Json spans = Json::array();
    std::size_t start = 0;
    const auto close_plain = [&](std::size_t end) {
      if (end > start) spans.push_back(Json::array({codec_.display(shown.substr(start, end - start)), nullptr}));
    };
    for (std::size_t at = 0; at < shown.size(); at = std::max(at + codec_.width(), start)) {
      const auto starts_here = [&](const Needle& needle) {
        return !needle.tokens.empty() && shown.substr(at).starts_with(needle.tokens);
      };
      for (std::size_t clause = 0; clause < clauses_.size() && start <= at; ++clause) {
        const auto found = std::ranges::find_if(clauses_[clause], starts_here);
        if (found == clauses_[clause].end()) continue;
        close_plain(at);
        spans.push_back(Json::array({codec_.display(found->tokens), std::to_string(clause)}));
        start = at + found->tokens.size();
      }
    }
    close_plain(shown.size());
    return spans;
  }

  [[nodiscard]] Json document_at(Place place, std::size_t most_shown) const {
    const corpus::Shard& shard = engine_.shards()[place.shard];
    const std::size_t width = codec_.width();
    const corpus::Shard::Document document = shard.document_at(place.pointer);
    const std::size_t pointer = std::max(place.pointer, document.span.start);
    const Span shown{pointer - std::min(pointer - document.span.start, most_shown / 2 * width),
                     std::min(document.span.end, pointer + ((most_shown + 1) / 2 * width))};
    std::size_t number = document.number;
    for (std::size_t before = 0; before < place.shard; ++before) number += engine_.shards()[before].documents();
    return {{"doc_ix", number},
            {"doc_len", document.span.size() / width},
            {"disp_len", shown.size() / width},
            {"needle_offset", (pointer - shown.start) / width},
            {"metadata", document.metadata},
            {"blocked", false},
            {"token_ids", codec_.unpack(shown.of(shard.text()))},
            {"spans", spans_of(shown.of(shard.text()))}};
  }

  std::size_t most_shown() { return option("max_disp_len", 1000, 10'000); }

  Json doc_by_rank() {
    const std::size_t shard = required("s", engine_.shards().size());
    const std::size_t rank = required("rank", engine_.shards()[shard].tokens());
    return document_at({shard, engine_.shards()[shard].pointer(rank)}, most_shown());
  }

  Json doc_by_pointer() {
    const std::size_t shard = required("s", engine_.shards().size());
    const std::size_t pointer = required("ptr", engine_.shards()[shard].text().size());
    if (pointer % codec_.width() != 0) out_of_range("ptr must be a multiple of the token width");
    return document_at({shard, pointer}, most_shown());
  }

  [[nodiscard]] Place occurrence(std::uint64_t index) const {
    const std::vector<corpus::Range>& ranges = only_needle().ranges;
    std::size_t shard = 0;
    while (index >= ranges[shard].size()) index -= ranges[shard++].size();
    return {shard, engine_.shards()[shard].pointer(ranges[shard].start + index)};
  }

  Json search_docs() {
    const std::size_t wanted = option("maxnum", 1, 10);
    const std::size_t shown = most_shown();
    std::vector<Place> places;
    const std::uint64_t count = is_plain_ ? occurrences(clauses_[0]) : match(&places);
    Json indexes = Json::array();
    Json documents = Json::array();
    std::random_device random;
    while (count > 0 && documents.size() < wanted) {
      const std::uint64_t index =
          std::uniform_int_distribution<std::uint64_t>(0, (is_plain_ ? count : places.size()) - 1)(random);
      indexes.push_back(index);
      documents.push_back(document_at(is_plain_ ? occurrence(index) : places[index], shown));
    }
    const std::string which = count == 0 ? "" : ". Displaying the documents of occurrences #" + indexes.dump();
    return {{"cnt", count},
            {"approx", false},
            {"idxs", indexes},
            {"documents", documents},
            {"message", fmt::format("{} occurrences found{}", count, which)}};
  }

  const corpus::Engine& engine_;
  const corpus::Codec& codec_;
  Json fields_;  ///< Those not yet read.
  Deadline deadline_;
  std::vector<Clause> clauses_;
  std::size_t tokens_read_ = 0;
  bool is_plain_ = true;
};

}  // namespace

Json answer_query(const corpus::Engine& engine, const std::string& type, Json fields, Deadline deadline) {
  return Query(engine, std::move(fields), deadline).answer(type);
}

}  // namespace evigate::server
