#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "evigate/core/names.hpp"
#include "evigate/core/trigger_record.hpp"
#include "evigate/ports/corpus_counter.hpp"
#include "evigate/ports/entity_extractor.hpp"

// QuCo-RAG (Min et al., 2025): the corpus, not the model's confidence, says when to retrieve.
namespace evigate {

/// What is left unset suits the corpus's size.
struct TriggerSettings {
  std::optional<std::uint64_t> tau_entity{};  ///< Stage 1 fires below this mean count.
  std::optional<std::uint64_t> tau_head{};    ///< Stage 2 fires on a lone entity that is rarer than this,
  std::uint64_t tau_cooc = 1;                 ///< and on two that meet less often than this,
  std::size_t window = 1000;                  ///< within this many tokens. In a byte index a token is four bytes.

  static TriggerSettings paper() { return {.tau_entity = 1000, .tau_head = 20}; }
};

/// What stage 2 carries from one sentence of an answer to the next.
struct Discourse {
  std::string question{};
  std::optional<Entity> subject{};  ///< What a pronoun means.
};

/// Immutable, and safe from many threads.
class Trigger {
 public:
  Trigger(std::shared_ptr<const EntityExtractor> extractor, std::shared_ptr<const CorpusCounter> counter,
          TriggerSettings settings = {})
      : extractor_(std::move(extractor)), counter_(std::move(counter)), settings_(settings) {}

  /// Stage 1. A question with no entity, or with an unknown count, retrieves.
  [[nodiscard]] Result<TriggerDecision> before_generating(std::string_view question, Deadline deadline = {}) const {
    const auto found = extract({std::span(&question, 1), true, std::nullopt, deadline});
    if (!found) return found.error();
    std::vector<Fact> facts;
    for (const Entity& entity : found->front().entities) facts.push_back({entity});
    const Limits limits = limits_for(deadline);
    const std::uint64_t needed = limits.entity * facts.size();
    TriggerDecision decision = count(facts, needed, limits, deadline);
    std::uint64_t total = 0;
    for (const Tally& tally : decision.tallies) total += tally.count.value_or(0);
    for (Tally& tally : decision.tallies) tally.fired = !tally.count || *tally.count < limits.entity;
    decision.text = question;
    decision.is_question = true;
    decision.retrieve = facts.empty() || decision.error || total < needed;
    if (decision.retrieve) decision.queries = {decision.text};
    return decision;
  }

  /// Stage 2, on sentences in their order.
  [[nodiscard]] Result<std::vector<TriggerDecision>> after_sentences(std::span<const std::string_view> sentences,
                                                                     Discourse& discourse,
                                                                     Deadline deadline = {}) const {
    const auto found = extract({sentences, false, discourse.subject, deadline});
    if (!found) return found.error();
    const Limits limits = limits_for(deadline);
    std::vector<TriggerDecision> decisions;
    for (const Extraction& extraction : *found) {
      TriggerDecision decision = count(news_in(extraction.facts, discourse.question), limits.head, limits, deadline);
      decision.text = sentences[decisions.size()];
      for (const Tally& tally : decision.tallies) {
        const std::string query(trimmed(tally.head + " " + tally.relation));
        if (tally.fired && !contains(decision.queries, query)) decision.queries.push_back(query);
      }
      decision.retrieve = !decision.queries.empty();
      decisions.push_back(std::move(decision));
      if (extraction.subject) discourse.subject = extraction.subject;
    }
    return decisions;
  }

  /// Stage 2, on a whole answer.
  [[nodiscard]] Result<std::vector<TriggerDecision>> after_answer(std::string_view question, std::string_view answer,
                                                                  Deadline deadline = {}) const {
    std::vector<std::string_view> sentences;
    for (const Span span : extractor_->sentences(answer)) sentences.push_back(span.of(answer));
    Discourse discourse{std::string(question)};
    return after_sentences(sentences, discourse, deadline);
  }

  [[nodiscard]] const EntityExtractor& extractor() const { return *extractor_; }
  [[nodiscard]] const CorpusCounter& counter() const { return *counter_; }

  [[nodiscard]] Identity identity() const {
    return {.name = "quco",
            .revision = "1",
            .configuration = fmt::format("{} {} {} {}", settings_.tau_entity.value_or(0),
                                         settings_.tau_head.value_or(0), settings_.tau_cooc, settings_.window)};
  }

 private:
  struct Limits {
    std::uint64_t entity;
    std::uint64_t head;
    std::size_t window;
    std::optional<Error> error;
  };

  [[nodiscard]] Result<std::vector<Extraction>> extract(const ExtractionRequest& request) const {
    auto found = extractor_->extract(request);
    if (found && found->size() != request.sentences.size())
      return Error{ErrorCode::dependency, "the extractor did not read every sentence"};
    return found;
  }

  /// A sentence often restates the question on its way to what is new. If nothing is new, as in the answer to
  /// "Did A direct B?", the restatement is the claim.
  static std::vector<Fact> news_in(const std::vector<Fact>& facts, std::string_view question) {
    const std::string asked = ascii_lower(question);
    const auto was_asked = [&](const Entity& entity) {
      return asked.find(ascii_lower(entity.text)) != std::string::npos;
    };
    std::vector<Fact> news = facts;
    std::erase_if(news, [&](const Fact& fact) { return fact.tail && was_asked(fact.head) && was_asked(*fact.tail); });
    return news.empty() ? facts : news;
  }

  /// The paper's thresholds are for 4.6T tokens. A larger corpus both repeats names and adds new ones, so
  /// they go with the square root of its size.
  [[nodiscard]] Limits limits_for(Deadline deadline) const {
    constexpr std::size_t bytes_per_token = 4;
    const auto size = counter_->size(deadline);
    const std::size_t unit = size && size->tokens_are_bytes ? bytes_per_token : 1;
    const double scale = size ? std::sqrt(static_cast<double>(size->tokens) / static_cast<double>(unit) / 4.6e12) : 1;
    const auto scaled = [&](double paper) {
      return static_cast<std::uint64_t>(std::max(1.0, std::round(paper * scale)));
    };
    return {settings_.tau_entity.value_or(scaled(1000)), settings_.tau_head.value_or(scaled(20)),
            std::min(settings_.window * unit, max_window), size ? std::nullopt : std::optional(size.error())};
  }

  /// In clauses of at most four terms, which is all that Infini-gram's API takes.
  static std::vector<std::vector<std::string>> spellings(const Entity& entity, std::size_t per_clause) {
    std::vector<std::vector<std::string>> clauses{{entity.text}};
    for (const std::string& alias : entity.aliases) {
      if (clauses.back().size() == per_clause) clauses.emplace_back();
      clauses.back().push_back(alias);
    }
    return clauses;
  }

  static std::vector<CountQuery> queries_for(const Fact& fact, bool with_aliases, std::uint64_t enough,
                                             std::size_t window) {
    const auto clauses = [&](const Entity& entity) {
      // A lone entity's spellings are counted apart, since one may hold another.
      return spellings(with_aliases ? entity : Entity{entity.text}, fact.tail ? 4 : 1);
    };
    std::vector<CountQuery> queries;
    for (const auto& head : clauses(fact.head)) {
      if (!fact.tail) {
        queries.push_back({{head}, window, enough, true});
        continue;
      }
      for (const auto& tail : clauses(*fact.tail)) queries.push_back({{head, tail}, window, enough, true});
    }
    return queries;
  }

  /// Counts each fact as written, and then those that fall short under their other spellings.
  [[nodiscard]] TriggerDecision count(const std::vector<Fact>& facts, std::uint64_t enough_alone, const Limits& limits,
                                      Deadline deadline) const {
    TriggerDecision decision{.checked = !facts.empty()};
    std::vector<std::uint64_t> best(facts.size());
    std::vector<std::optional<Error>> faults(facts.size(), limits.error);
    const auto enough = [&](std::size_t i) { return facts[i].tail ? settings_.tau_cooc : enough_alone; };
    for (const bool with_aliases : {false, true}) {
      std::vector<CountQuery> queries;
      std::vector<std::size_t> owners;
      for (std::size_t i = 0; i < facts.size() && !limits.error; ++i) {
        if (best[i] >= enough(i)) continue;
        for (CountQuery& query : queries_for(facts[i], with_aliases, enough(i), limits.window))
          queries.push_back(std::move(query));
        owners.resize(queries.size(), i);
      }
      if (queries.empty()) break;
      auto counts = counter_->count(queries, deadline);
      counts.resize(queries.size(), Error{ErrorCode::dependency, "the counter did not answer every query"});
      for (std::size_t q = 0; q < counts.size(); ++q) {
        if (counts[q]) best[owners[q]] = std::max(best[owners[q]], counts[q]->value);
        if (!counts[q]) faults[owners[q]] = counts[q].error();
      }
    }
    for (std::size_t i = 0; i < facts.size(); ++i) {
      const bool falls_short = best[i] < enough(i);
      const bool is_unknown = falls_short && faults[i];
      if (is_unknown) decision.error = faults[i];
      decision.tallies.push_back({facts[i].head.text, facts[i].relation, facts[i].tail.value_or(Entity{}).text,
                                  is_unknown ? std::nullopt : std::optional(best[i]), falls_short});
    }
    return decision;
  }

  std::shared_ptr<const EntityExtractor> extractor_;
  std::shared_ptr<const CorpusCounter> counter_;
  TriggerSettings settings_;
};

}  // namespace evigate
