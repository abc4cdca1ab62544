#include "judge/plan.hpp"

#include <algorithm>
#include <utility>

#include "judge/rules.hpp"

namespace evigate::judge {
namespace {

// Bytes of evidence. A token is about four, in English and in Korean.
constexpr std::size_t narrow_budget = 470;
constexpr std::size_t wide_budget = 1250;
constexpr std::size_t answer_budget = 2600;
constexpr std::size_t question_budget = 900;
constexpr std::size_t excerpt_budget = 260;
constexpr std::size_t max_compared_passages = 7;
constexpr double least_relevance = 0.1;

}  // namespace

std::size_t first_look_budget(std::size_t claim_count) {
  return std::clamp(answer_budget / std::max<std::size_t>(claim_count, 1), narrow_budget, wide_budget);
}

Examination examine(const Reading& reading, Query query, const ConditionCheck& conditions, std::size_t budget) {
  Examination examination{std::move(query)};
  if (const auto repeated = repeated_sentence(reading, examination.query)) {
    const Unit& unit = reading.units()[*repeated];
    examination.settled = conditions.find_dropped(reading, examination.query, *repeated)
                              .value_or(Judgement{.verdict = Verdict::supported,
                                                  .risk = proven_right_risk,
                                                  .evidence = {{unit.place.passage, unit.sentence}},
                                                  .reason = "repeats a whole sentence of the source"});
    return examination;
  }
  const Selection& selection = examination.selection = select_evidence(reading, examination.query, budget);
  if (selection.units.empty()) {
    examination.settled = Judgement{
        .verdict = Verdict::unsupported, .risk = proven_wrong_risk, .reason = "there is no text to support it"};
    return examination;
  }
  examination.settled = changed_quantity(reading, examination.query, selection);
  if (!examination.settled)
    examination.settled = conditions.find_dropped(reading, examination.query, selection.units[0]);
  return examination;
}

bool widen(const Reading& reading, Examination& examination) {
  if (examination.selection.is_whole_scope) return false;
  Selection wide = select_evidence(reading, examination.query, wide_budget);
  if (wide.units.size() < examination.selection.units.size() + 2) return false;
  examination.selection = std::move(wide);
  return true;
}

std::optional<Examination> examine_question(const Reading& reading, const Question& question) {
  Examination examination{Query({.text = question.text}, question)};
  examination.selection = select_evidence(reading, examination.query, question_budget);
  if (examination.selection.units.empty()) return std::nullopt;
  return examination;
}

std::vector<Comparison> plan_comparisons(const Reading& reading, const Question& question) {
  std::vector<Selection> excerpts;
  for (std::size_t passage = 0; passage < reading.passage_count(); ++passage) {
    Selection excerpt =
        select_evidence(reading, Query({.text = question.text, .scope = {passage}}, question), excerpt_budget);
    if (excerpt.relevance >= least_relevance) excerpts.push_back(std::move(excerpt));
  }
  std::ranges::sort(excerpts, [](const Selection& a, const Selection& b) {
    return a.relevance != b.relevance ? a.relevance > b.relevance : a.units[0] < b.units[0];
  });
  excerpts.resize(std::min(excerpts.size(), max_compared_passages));

  // If any two answers differ, one of them differs from the most relevant passage's. That passage
  // may give none, so a small bundle has all its pairs compared.
  const std::size_t anchors = excerpts.size() <= 4 ? excerpts.size() : 1;
  std::vector<Comparison> comparisons;
  for (std::size_t first = 0; first < anchors; ++first) {
    const Unit& anchor = reading.units()[excerpts[first].units[0]];
    for (std::size_t second = first + 1; second < excerpts.size(); ++second) {
      const Unit& other = reading.units()[excerpts[second].units[0]];
      if (other.text == anchor.text) continue;
      Query query({.text = other.text, .needs_question = true, .scope = {anchor.place.passage}}, question);
      Selection selection = select_evidence(reading, query, excerpt_budget);
      const Evidence place = reading.units()[selection.units[0]].place;
      comparisons.push_back({{std::move(query), std::move(selection)}, place, other.place});
    }
  }
  return comparisons;
}

}  // namespace evigate::judge
