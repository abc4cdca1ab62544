#include "evigate/http/counter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <semaphore>

#include "http/service.hpp"
#include "system/failure.hpp"
#include "system/memo.hpp"
#include "system/parallel.hpp"

namespace evigate {
namespace {

using Json = nlohmann::json;

constexpr std::size_t widest_window = 1000;
constexpr std::size_t queries_per_call = 256;

bool holds_operator(const std::string& term) {
  const auto clauses = parse_clauses(" " + term + " ");
  return clauses.size() > 1 || clauses[0].size() > 1;
}

class RemoteCounter final : public CorpusCounter {
 public:
  RemoteCounter(Endpoint endpoint, std::size_t concurrency)
      : service_(std::move(endpoint), "the count service", true),
        concurrency_(std::clamp<std::size_t>(concurrency, 1, 256)),
        slots_(static_cast<std::ptrdiff_t>(concurrency_)) {}

  [[nodiscard]] Identity identity() const override {
    return {.name = "infini-gram",
            .revision = "1",
            .configuration = service_.endpoint().url + " " + service_.endpoint().name};
  }

  [[nodiscard]] Result<CorpusSize> size(Deadline deadline) const override {
    return guarded([&] { return facts(deadline).size; });
  }

  [[nodiscard]] std::vector<Result<Count>> count(std::span<const CountQuery> queries,
                                                 Deadline deadline) const override {
    std::vector<Result<Count>> counts(queries.size(), Count{});
    std::vector<std::size_t> missing;
    for (std::size_t i = 0; i < queries.size(); ++i) {
      const auto known = known_.find(http::body_of(json_of(queries[i])));
      if (known) counts[i] = *known;
      if (!known) missing.push_back(i);
    }
    if (missing.empty()) return counts;
    const auto index = guarded([&] { return facts(deadline); });
    const std::size_t step = index && index->takes_batches ? queries_per_call : 1;
    system::parallel_for(concurrency_, (missing.size() + step - 1) / step, [&](std::size_t call) {
      const auto chosen = std::span(missing).subspan(call * step, std::min(step, missing.size() - (call * step)));
      auto answers = guarded([&] {
        if (must(index).takes_batches) return ask_batch(*index, queries, chosen, deadline);
        return std::vector{ask_one(*index, queries[chosen[0]], deadline)};
      });
      for (std::size_t i = 0; i < chosen.size(); ++i) {
        const Result<Count>& count = counts[chosen[i]] = answers ? std::move((*answers)[i]) : answers.error();
        if (count) known_.store(http::body_of(json_of(queries[chosen[i]])), *count);
      }
    });
    return counts;
  }

 private:
  struct Facts {
    std::string name;
    CorpusSize size{};
    bool takes_batches = false;  ///< It is an Evigate server, which has `/v1/count`.
  };

  static Json json_of(const CountQuery& query) {
    return {{"clauses", query.clauses},
            {"window", query.window},
            {"enough", query.enough},
            {"whole_words", query.whole_words}};
  }

  [[nodiscard]] Json call(std::string_view path, const Json& body, Deadline deadline) const {
    if (!slots_.try_acquire_for(deadline.left(service_.endpoint().timeout)))
      service_.fail("was busy until the deadline");
    std::string url = service_.endpoint().url;
    url.erase(url.find_last_not_of('/') + 1).append(path);
    const auto response = guarded([&] {
      return service_.send({.url = url, .json = body.is_null() ? std::nullopt : std::optional(http::body_of(body))},
                           deadline);
    });
    slots_.release();
    return service_.read(must(response));
  }

  [[nodiscard]] Json ask(const std::string& index, Json request, Deadline deadline) const {
    request.update({{"index", index}, {"query_type", "count"}});
    Json reply = call("/", request, deadline);
    if (!reply.is_object() || !reply["count"].is_number_unsigned()) service_.fail("gave no count");
    return reply;
  }

  [[nodiscard]] std::string only_index(Deadline deadline) const {
    const auto listed = guarded([&] { return call("/", nullptr, deadline); });
    const Json names = listed && listed->is_object() ? listed->value("indexes", Json()) : must(listed);
    if (names.is_array() && names.size() == 1 && names[0].is_string()) return names[0];
    service_.fail("does not list exactly one index", "name one with --index-name");
  }

  [[nodiscard]] Facts facts(Deadline deadline) const {
    return facts_.get([&] {
      Facts found{service_.endpoint().name.empty() ? only_index(deadline) : service_.endpoint().name};
      const Json everything = ask(found.name, {{"query", ""}}, deadline);
      found.takes_batches = everything.contains("evigate");
      found.size = {everything["count"],
                    ask(found.name, {{"query", "th"}}, deadline)["token_ids"] == Json::array({116, 104})};
      return found;
    });
  }

  /// The API cannot escape an operator, so a term is tokenised in parts that hold none.
  [[nodiscard]] Json ids_of(const Facts& index, std::string_view term, Deadline deadline) const {
    if (index.size.tokens_are_bytes) return std::vector<unsigned char>(term.begin(), term.end());
    Json ids = Json::array();
    while (!term.empty()) {
      const std::size_t first = std::min(term.find(" AND "), term.find(" OR "));
      const std::size_t end = first == std::string_view::npos ? term.size() : term.find(' ', first + 1);
      const Json part = ask(index.name, {{"query", term.substr(0, end)}}, deadline)["token_ids"];
      if (!part.is_array()) service_.fail("gave no token ids");
      ids.insert(ids.end(), part.begin(), part.end());
      term.remove_prefix(std::min(end + 1, term.size()));
    }
    return ids;
  }

  [[nodiscard]] Result<Count> ask_one(const Facts& index, const CountQuery& query, Deadline deadline) const {
    if (query.clauses.empty()) return Error{ErrorCode::bad_input, "the query has no clause"};
    const bool is_plain = query.clauses.size() == 1 && query.clauses[0].size() == 1;
    Json request;
    if (std::ranges::any_of(query.clauses,
                            [](const auto& terms) { return std::ranges::any_of(terms, holds_operator); })) {
      Json ids;
      for (const auto& terms : query.clauses) {
        Json& clause = ids.emplace_back();
        for (const std::string& term : terms) clause.push_back(ids_of(index, term, deadline));
      }
      request["query_ids"] = is_plain ? ids[0][0] : ids;
    } else {
      std::vector<std::string> clauses;
      clauses.reserve(query.clauses.size());
      for (const auto& terms : query.clauses) clauses.push_back(fmt::format("{}", fmt::join(terms, " OR ")));
      request["query"] = fmt::format("{}", fmt::join(clauses, " AND "));
    }
    // A plain query with these fields gets HTTP 500.
    if (!is_plain)
      request.update(
          {{"max_clause_freq", 500'000}, {"max_diff_tokens", std::clamp<std::size_t>(query.window, 1, widest_window)}});
    Json reply = ask(index.name, std::move(request), deadline);
    const std::uint64_t value = reply["count"];
    const bool may_miss = reply["approx"] != false || (query.clauses.size() > 1 && query.window > widest_window);
    if (value == 0 && may_miss)
      service_.fail("looked at only part of the corpus or window, so its zero proves nothing");
    return Count{std::min(value, query.enough), may_miss || (value > 0 && query.whole_words)};
  }

  [[nodiscard]] std::vector<Result<Count>> ask_batch(const Facts& index, std::span<const CountQuery> queries,
                                                     std::span<const std::size_t> chosen, Deadline deadline) const {
    Json request = {{"index", index.name}};
    for (const std::size_t i : chosen) request["queries"].push_back(json_of(queries[i]));
    const Json reply = call("/v1/count", request, deadline);
    if (!reply.is_array() || reply.size() != chosen.size()) service_.fail("did not give one count for each query");
    std::vector<Result<Count>> counts;
    for (const Json& count : reply) {
      counts.push_back(guarded([&] {
        if (!count.is_number_unsigned()) service_.fail("gave no count: " + http::body_of(count));
        return Count{count.get<std::uint64_t>()};
      }));
    }
    return counts;
  }

  http::Service service_;
  std::size_t concurrency_;
  mutable std::counting_semaphore<> slots_;
  system::Lazy<Facts> facts_;
  system::Memo<Count> known_{100'000};
};

}  // namespace

std::shared_ptr<const CorpusCounter> make_remote_counter(Endpoint endpoint, std::size_t concurrency) {
  return std::make_shared<RemoteCounter>(std::move(endpoint), concurrency);
}

}  // namespace evigate
