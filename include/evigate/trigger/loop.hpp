#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "evigate/policy/prompt.hpp"
#include "evigate/ports/generator.hpp"
#include "evigate/ports/retriever.hpp"
#include "evigate/trigger/trigger.hpp"

// Generates an answer, retrieving as the mode says.
namespace evigate {

enum class RetrievalMode : std::uint8_t { never, once, every_sentence, quco };
constexpr auto names_of(RetrievalMode /*unused*/) {
  return std::to_array<std::string_view>({"never", "once", "every-sentence", "quco"});
}

inline constexpr std::string_view reasoning_prompt =
    "Answer the question. State one fact in each sentence, with names in place of pronouns, and end with "
    "\"So the answer is\" and the shortest answer. For example: \"The Blue Fjord was directed by Ida Marsh. "
    "Ida Marsh was born in Bergen. So the answer is Bergen.\" Reply in the language of the question.";

struct LoopSettings {
  RetrievalMode mode = RetrievalMode::quco;
  std::size_t top_k = 3;
  std::size_t max_rounds = 3;  ///< Of retrieval after generating has begun.
  std::size_t max_tokens = 128;
  std::optional<double> temperature = 0;
  std::string system_prompt{reasoning_prompt};
};

struct LoopStep {
  enum class Kind : std::uint8_t { question, kept, discarded };
  Kind kind = Kind::question;
  std::string text{};
  std::optional<TriggerDecision> decision{};
  std::vector<std::string> queries{};  ///< Those that were run.
  std::vector<std::string> added{};    ///< The ids of the passages that they brought.
};
constexpr auto names_of(LoopStep::Kind /*unused*/) {
  return std::to_array<std::string_view>({"question", "kept", "discarded"});
}

struct Draft {
  std::string answer{};
  Bundle passages{};  ///< All that the generator was shown.
  std::vector<LoopStep> steps{};
  std::size_t retrievals = 0;
  std::size_t generations = 0;
  std::size_t prompt_tokens = 0;
  std::size_t tokens = 0;
  std::vector<std::string> refused_options{};
};

struct LoopPorts {
  const Generator& generator;
  const EntityExtractor& extractor;
  const Retriever* retriever;  ///< Null only under `never`.
  const Trigger* trigger;      ///< Needed under `quco`.
  /// The pre-filter. Only what it gives back is counted among the best, or shown to the generator.
  std::function<Result<Bundle>(Bundle)> admit;
};

/// One question's run.
class RetrievalLoop {
 public:
  RetrievalLoop(LoopPorts ports, LoopSettings settings, std::string question, Deadline deadline = {})
      : ports_(std::move(ports)), settings_(std::move(settings)), question_(std::move(question)), deadline_(deadline) {}

  [[nodiscard]] Result<Draft> run() && {
    if (const auto status = start(); !status) return status.error();
    do {
      if (const auto status = generate(); !status) return status.error();
    } while (std::exchange(must_regenerate_, false));
    return std::move(draft_);
  }

 private:
  [[nodiscard]] bool is_mode(RetrievalMode mode) const { return settings_.mode == mode; }

  Status start() {
    if (!is_mode(RetrievalMode::never) && ports_.retriever == nullptr)
      return Error{ErrorCode::bad_input, "this mode needs a retriever", "", "give --retriever"};
    if (is_mode(RetrievalMode::quco) && ports_.trigger == nullptr)
      return Error{ErrorCode::bad_input, "the mode `quco` needs a corpus", "", "give --index"};
    LoopStep& step = draft_.steps.emplace_back(LoopStep{.text = question_});
    if (is_mode(RetrievalMode::never)) return Done{};
    if (!is_mode(RetrievalMode::quco)) return retrieve({question_}, step);
    auto decision = ports_.trigger->before_generating(question_, deadline_);
    if (!decision) return decision.error();
    return retrieve(step.decision.emplace(*std::move(decision)).queries, step);
  }

  /// Looks further down the ranking for as long as what it finds is not allowed.
  [[nodiscard]] Result<Bundle> best_allowed(const std::string& query) const {
    constexpr std::size_t deepest = 10'000;
    for (std::size_t count = settings_.top_k;; count = std::min(count * 8, deepest)) {
      auto found = ports_.retriever->retrieve(query, count, deadline_);
      if (!found) return found;
      const bool is_all = found->size() < count || count >= deepest;
      auto allowed = ports_.admit(*std::move(found));
      if (!allowed) return allowed;
      if (allowed->size() > settings_.top_k) allowed->resize(settings_.top_k);
      if (is_all || allowed->size() == settings_.top_k) return allowed;
    }
  }

  Status retrieve(const std::vector<std::string>& queries, LoopStep& step) {
    for (const std::string& query : queries) {
      if (contains(asked_, query)) continue;
      asked_.push_back(query);
      step.queries.push_back(query);
      ++draft_.retrievals;
      auto found = best_allowed(query);
      if (!found) return found.error();
      for (Passage& passage : *found) {
        if (std::ranges::count(draft_.passages, passage.id, &Passage::id) > 0) continue;
        step.added.push_back(passage.id);
        draft_.passages.push_back(std::move(passage));
      }
    }
    return Done{};
  }

  /// Keeps the sentence, unless retrieving for it brings something that the generator has not seen.
  Status examine(std::string_view sentence, std::string_view gap) {
    // Asked to go on, a model often starts again, or from the question.
    const auto is_this = [&](const LoopStep& step) {
      return step.kind == LoopStep::Kind::kept && step.text == sentence;
    };
    const bool is_echo = !draft_.answer.empty() && sentence.find(question_) != std::string_view::npos;
    if (is_echo || std::ranges::any_of(draft_.steps, is_this)) return Done{};
    LoopStep& step = draft_.steps.emplace_back(LoopStep{LoopStep::Kind::kept, std::string(sentence)});
    Discourse discourse{question_, subject_};
    std::vector<std::string> queries;
    if (is_mode(RetrievalMode::every_sentence) && !is_second_try_) queries = {step.text};
    if (is_mode(RetrievalMode::quco)) {
      auto decisions = ports_.trigger->after_sentences(std::span(&sentence, 1), discourse, deadline_);
      if (!decisions) return decisions.error();
      queries = step.decision.emplace(std::move(decisions->front())).queries;
    }
    if (rounds_ < settings_.max_rounds) {
      if (auto status = retrieve(queries, step); !status) return status;
      if (!step.queries.empty()) ++rounds_;
    }
    is_second_try_ = must_regenerate_ = !step.added.empty();
    if (must_regenerate_) {
      step.kind = LoopStep::Kind::discarded;
      return Done{};
    }
    if (!draft_.answer.empty()) draft_.answer += contains(gap, '\n') ? '\n' : ' ';
    draft_.answer += sentence;
    subject_ = std::move(discourse.subject);
    return Done{};
  }

  Status generate() {
    std::string text;
    std::size_t done = 0;
    Status status = Done{};
    // A sentence is whole once the first word of the next is.
    const auto examine_whole = [&](bool is_over) {
      const std::string rest =
          text.substr(done, is_over ? std::string::npos : std::max(text.find_last_of(" \n") + 1, done) - done);
      const std::vector<Span> spans = ports_.extractor.sentences(rest);
      std::size_t end = 0;
      for (std::size_t i = 0; i + (is_over ? 0 : 1) < spans.size() && status && !must_regenerate_;
           end = spans[i++].end) {
        status = examine(spans[i].of(rest), Span{end, spans[i].start}.of(rest));
      }
      done += end;
      return status && !must_regenerate_;
    };
    std::string request = render_question(question_, draft_.passages);
    if (!draft_.answer.empty())
      request += "\n\nYour answer so far: " + quoted_text(draft_.answer) + "\nGo on from there, without repeating it.";
    const auto generation = ports_.generator.generate(
        {.messages = {{"system", settings_.system_prompt}, {"user", request}},
         .max_tokens = settings_.max_tokens,
         .temperature = settings_.temperature,
         .on_text = [&](std::string_view piece) { return text += piece, examine_whole(false); },
         .deadline = deadline_});
    if (!generation) return generation.error();
    ++draft_.generations;
    draft_.prompt_tokens += generation->prompt_tokens;
    draft_.tokens += generation->tokens;
    draft_.refused_options = generation->refused_options;
    if (text.empty()) text = generation->text;
    examine_whole(true);
    if (status && !must_regenerate_ && draft_.answer.empty())
      return Error{ErrorCode::dependency, "the generator gave no answer", "", "give it more tokens"};
    return status;
  }

  LoopPorts ports_;
  LoopSettings settings_;
  std::string question_;
  Deadline deadline_;
  Draft draft_;
  std::vector<std::string> asked_;
  std::optional<Entity> subject_;
  std::size_t rounds_ = 0;
  bool is_second_try_ = false;
  bool must_regenerate_ = false;
};

}  // namespace evigate
