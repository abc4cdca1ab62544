#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/gates/generation/hearing.hpp"

// The answer_accuracy and factuality axes, against a known right answer.
namespace evigate::gates::generation {

/// A short answer means something only with its question, so as a passage it is given both.
inline std::string as_passage(const Hearing& hearing, std::string_view text, const Claim& first) {
  return first.needs_question && hearing.has_question()
             ? fmt::format("{} The answer is: {}", hearing.in.subject.question, text)
             : std::string(text);
}

inline bool reads_the_same(std::string_view a, std::string_view b) {
  const auto plain = [](std::string_view text) {
    text = trimmed(text);
    return ascii_lower(text.substr(0, text.find_last_not_of(".!") + 1));
  };
  return plain(a) == plain(b);
}

inline void report_factuality(Hearing& hearing, const std::vector<Judgement>& by_reference) {
  bool all_confirmed = true;
  for (std::size_t i = 0; i < by_reference.size(); ++i) {
    const Heard& heard = hearing.heard[i];
    const Verdict verdict = by_reference[i].verdict;
    const bool is_faithful = heard.judgement.verdict == Verdict::supported;
    all_confirmed = all_confirmed && verdict == Verdict::supported;
    if (verdict == Verdict::contradicted) {
      hearing.find(
          Axis::factuality,
          {.code = is_faithful ? "faithful_but_false" : "contradicts_reference",
           .message = is_faithful ? "follows the bundle, but the reference says otherwise: the bundle may be wrong"
                                  : "the reference says otherwise",
           .claim = heard.claim,
           .kind = is_faithful ? FailureKind::truth_faithfulness_gap : FailureKind::evidence_ignored});
    } else if (verdict == Verdict::supported && is_refuted(heard.judgement.verdict)) {
      hearing.find(Axis::factuality, {.code = "true_but_unfaithful",
                                      .message = "agrees with the reference, but did not come from the bundle",
                                      .severity = Severity::note,
                                      .claim = heard.claim,
                                      .kind = FailureKind::truth_faithfulness_gap});
    }
  }
  // A claim on which the reference is silent is neither true nor false by it.
  if (all_confirmed) hearing.mark(Axis::factuality, AxisStatus::pass);
}

inline void report_accuracy(Hearing& hearing, const std::vector<Judgement>& by_reference, const Judgement& main_point) {
  const auto any = [&](Verdict verdict) { return std::ranges::count(by_reference, verdict, &Judgement::verdict) > 0; };
  const bool agrees = main_point.verdict == Verdict::supported || any(Verdict::supported);
  if (agrees && !any(Verdict::contradicted)) return hearing.mark(Axis::answer_accuracy, AxisStatus::pass);
  const bool is_open =
      !any(Verdict::contradicted) && (main_point.verdict == Verdict::unverified || any(Verdict::unverified));
  hearing.find(Axis::answer_accuracy, {.code = is_open ? "accuracy_unverified" : "reference_mismatch",
                                       .message = is_open ? "this judge cannot compare the answer with the reference"
                                                          : "the answer does not match the reference",
                                       .severity = is_open ? Severity::unverified : Severity::fail});
}

inline Status check_reference(Hearing& hearing, const ClaimExtractor& extractor) {
  const std::optional<std::string>& reference = hearing.in.subject.reference;
  if (!reference || trimmed(*reference).empty()) return Done{};
  if (hearing.anything_withheld()) {  // The reference may quote what is withheld.
    hearing.mark(Axis::answer_accuracy, AxisStatus::unverified);
    return Done{};
  }
  const auto claims = extractor.extract({.answer = *reference});
  if (!claims) return Error{ErrorCode::bad_input, claims.error().message, "reference"};
  const auto main_point = std::ranges::find(*claims, ClaimKind::statement, &Claim::kind);
  if (main_point == claims->end() && hearing.report.abstained) {
    hearing.mark(Axis::answer_accuracy, AxisStatus::pass);
  } else if (main_point == claims->end()) {
    hearing.find(Axis::answer_accuracy, {.code = "reference_mismatch",
                                         .message = "the reference declines, but the answer does not",
                                         .kind = FailureKind::abstention_failure});
  } else if (hearing.heard.empty()) {  // Whether declining was right is the abstention axis's to say.
    hearing.mark(Axis::answer_accuracy, AxisStatus::not_required);
  } else if (reads_the_same(hearing.heard_text, *reference)) {
    const std::vector same(hearing.heard.size(), Judgement{.verdict = Verdict::supported});
    report_factuality(hearing, same);
    report_accuracy(hearing, same, same[0]);
  } else {
    const std::array texts = {as_passage(hearing, *reference, *main_point),
                              as_passage(hearing, hearing.heard_text, hearing.claim_of(hearing.heard[0]))};
    const std::array<std::string_view, 2> passages = {texts[0], texts[1]};
    std::vector<Statement> statements;
    statements.reserve(hearing.heard.size() + 1);
    for (const Heard& heard : hearing.heard) statements.push_back(hearing.claim_of(heard).statement({0}));
    statements.push_back(main_point->statement({1}));
    auto judgements = hearing.ask(hearing.inquiry_into(passages), std::move(statements));
    if (!judgements) return judgements.error();
    const Judgement of_main_point = judgements->back();
    judgements->pop_back();
    report_factuality(hearing, *judgements);
    report_accuracy(hearing, *judgements, of_main_point);
  }
  return Done{};
}

}  // namespace evigate::gates::generation
