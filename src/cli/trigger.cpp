// The commands that ask the corpus when to retrieve.
#include <fmt/core.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "cli/session.hpp"
#include "evigate/evigate.hpp"
#include "evigate/io/trace.hpp"

namespace evigate::cli {
namespace {

Result<std::vector<TriggerDecision>> decide(const Trigger& trigger, const Case& subject) {
  if (const auto status = check_limits(subject); !status) return status.error();
  if (trimmed(subject.question).empty() && trimmed(subject.answer).empty())
    return Error{ErrorCode::bad_input, "it has neither a `question` nor an `answer`"};
  auto first = trigger.before_generating(subject.question);
  auto decisions = first ? trigger.after_answer(subject.question, subject.answer) : first.error();
  if (decisions) decisions->insert(decisions->begin(), *std::move(first));
  return decisions;
}

struct Decided {
  std::string report;
  std::optional<Error> error;
};

Decided decide_row(const Trigger& trigger, const CaseRow& row, bool as_json) {
  const auto decisions = row.error ? *row.error : decide(trigger, row.subject);
  if (!decisions) {
    const Error error = row.error.value_or(located(decisions.error(), row.place));
    // What was not checked retrieves.
    const auto unchecked = [&](bool is_question) {
      return TriggerDecision{.is_question = is_question, .retrieve = true, .error = error};
    };
    return {as_json ? decisions_to_json(row.subject.id, std::array{unchecked(true), unchecked(false)}) + '\n' : "",
            error};
  }
  const auto failed =
      std::ranges::find_if(*decisions, [](const TriggerDecision& decision) { return decision.error.has_value(); });
  return {
      as_json ? decisions_to_json(row.subject.id, *decisions) + '\n' : decisions_to_text(row.subject.id, *decisions),
      failed == decisions->end() ? std::nullopt : failed->error};
}

std::vector<std::string> gold_answers(const Case& request) {
  std::vector<std::string> gold;
  if (request.reference) gold.push_back(*request.reference);
  const auto extra = nlohmann::json::parse(request.extra.empty() ? "{}" : request.extra);
  for (const char* field : {"gold", "answers", "golden_answers"}) {
    for (const auto& answer : extra.value(field, nlohmann::json()))
      gold.push_back(answer.is_string() ? answer.get<std::string>() : answer.dump());
  }
  return gold;
}

struct Timed {
  Answered answered;
  std::optional<AnswerScore> score;
  double seconds;
};

class Totals {
 public:
  void add(const Timed& timed) {
    ++questions_;
    shipped_ += timed.answered.result.may_ship() ? 1 : 0;
    retrievals_ += timed.answered.draft.retrievals;
    tokens_ += timed.answered.draft.tokens;
    seconds_ += timed.seconds;
    if (!timed.score) return;
    ++scored_;
    exact_ += timed.score->exact_match ? 100 : 0;
    f1_ += 100 * timed.score->f1;
  }

  [[nodiscard]] std::string summary() const {
    const auto mean = [](auto sum, std::size_t count) {
      return static_cast<double>(sum) / static_cast<double>(std::max<std::size_t>(count, 1));
    };
    const std::string scores =
        scored_ == 0 ? "" : fmt::format("exact match {:.1f}, F1 {:.1f}; ", mean(exact_, scored_), mean(f1_, scored_));
    return fmt::format("{}, {} may ship; {}each took {:.2f} retrievals, {:.0f} tokens and {:.1f} s",
                       counted(questions_, "question"), shipped_, scores, mean(retrievals_, questions_),
                       mean(tokens_, questions_), mean(seconds_, questions_));
  }

 private:
  std::size_t questions_ = 0;
  std::size_t shipped_ = 0;
  std::size_t scored_ = 0;
  std::size_t retrievals_ = 0;
  std::size_t tokens_ = 0;
  double exact_ = 0;
  double f1_ = 0;
  double seconds_ = 0;
};

Timed answer_row(const Answerer& answerer, const CaseRow& row) {
  const auto started = std::chrono::steady_clock::now();
  Answered answered =
      row.error ? Answered{row.subject, {}, unreadable_case(row.subject.id, *row.error)} : answerer.answer(row.subject);
  if (answered.result.error && !row.error) answered.result.error = located(*answered.result.error, row.place);
  const std::vector<std::string> gold = gold_answers(row.subject);
  const auto score = gold.empty() ? std::nullopt : std::optional(score_answer(answered.draft.answer, gold));
  return {std::move(answered), score,
          std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count()};
}

}  // namespace

void trigger(const Options& options, Session& session) {
  const auto trigger = must(make_trigger(session.config()));
  session.map_cases<Decided>(
      {.needs_answer = false}, [&](const CaseRow& row) { return decide_row(*trigger, row, options.format == "jsonl"); },
      [&](std::span<Decided> ready) {
        for (const Decided& decided : ready) {
          session.write(decided.report);
          if (decided.error) session.report(*decided.error);
        }
      });
}

void answer(const Options& options, Session& session) {
  if (options.files.empty() && options.question.empty())
    throw Failure({ErrorCode::bad_input, "there is no question", "", "give a FILE or --question"});
  const auto answerer = must(make_answerer(session.config()));
  Totals totals;
  bool lacks_policy = false;
  const auto deliver = [&](const Timed& timed) {
    const CaseResult& result = timed.answered.result;
    session.write(options.format == "jsonl" ? to_json(timed.answered, timed.score, timed.seconds, session.view()) + '\n'
                                            : to_text(timed.answered, session.view(), session.style()));
    session.conclude(result);
    totals.add(timed);
    lacks_policy = lacks_policy || (result.outcome == Outcome::reject && timed.answered.draft.passages.empty() &&
                                    result.policy.task_class == TaskClass::context_only);
  };
  if (!options.question.empty())
    deliver(answer_row(answerer, {{.id = "question", .question = options.question}, "--question"}));
  session.map_cases<Timed>(
      {.needs_answer = false}, [&](const CaseRow& row) { return answer_row(answerer, row); },
      [&](std::span<Timed> ready) { std::ranges::for_each(ready, deliver); });
  session.progress().say(totals.summary());
  if (lacks_policy)
    session.progress().say(
        "Under `context-only` no answer from memory passes. To allow one, declare the class `parametric-required`.");
}

}  // namespace evigate::cli
