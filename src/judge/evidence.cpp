#include "judge/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace evigate::judge {
namespace {

constexpr std::size_t max_question_bytes = 300;
constexpr std::size_t max_candidates = 192;
constexpr double covered_discount = 0.3;

/// Something to look for in the evidence, and what finding it is worth.
struct Want {
  text::Key key;
  double weight;
  bool is_pair;
  bool is_own;  ///< A word of the statement itself.
  bool covered = false;
};

void want_terms(const Reading& reading, const text::Terms& terms, double share, std::vector<Want>& wants) {
  const auto want = [&](text::Key key, double weight, bool is_pair) {
    if (key != 0 && std::ranges::find(wants, key, &Want::key) == wants.end()) {
      wants.push_back({key, weight, is_pair, share == 1 && !is_pair});
    }
  };
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const text::Term& term = terms[i];
    if (i > 0 && (term.is_content() || terms[i - 1].is_content())) {
      want(text::pair_key(terms[i - 1].key, term.key), 0.6 * share, true);
    }
    if (!term.is_content()) continue;
    const text::Key key = reading.frequency(term.key) == 0 && term.other_key != 0 ? term.other_key : term.key;
    want(key, share * reading.weight(key), false);
    want(term.topic, 0.6 * share * reading.weight(term.topic), false);
  }
}

struct Candidate {
  std::size_t unit;
  std::vector<std::size_t> wants{};
  double length_penalty = 1;
};

/// Units that hold the rarest wanted words. Their number is capped, so that a claim costs the
/// same in any bundle.
std::vector<Candidate> find_candidates(const Reading& reading, const std::vector<Want>& wants, Scope scope) {
  std::vector<text::Key> keys;
  std::unordered_map<text::Key, std::size_t> want_by_key;
  for (std::size_t i = 0; i < wants.size(); ++i) {
    want_by_key.emplace(wants[i].key, i);
    if (!wants[i].is_pair) keys.push_back(wants[i].key);
  }
  std::ranges::stable_sort(keys, {}, [&](text::Key key) { return reading.frequency(key); });
  std::vector<std::size_t> units;
  for (const text::Key key : keys) {
    if (units.size() >= max_candidates) break;
    std::ranges::copy(reading.units_with(key, scope, max_candidates), std::back_inserter(units));
    std::ranges::sort(units);
    units.erase(std::ranges::unique(units).begin(), units.end());
  }
  std::vector<Candidate> candidates;
  for (const std::size_t index : units) {
    const Unit& unit = reading.units()[index];
    Candidate candidate{.unit = index, .length_penalty = std::pow(60.0 + static_cast<double>(unit.text.size()), 0.35)};
    const auto note = [&](text::Key key) {
      const auto found = want_by_key.find(key);
      if (found != want_by_key.end() && !contains(candidate.wants, found->second)) {
        candidate.wants.push_back(found->second);
      }
    };
    for (std::size_t i = 0; i < unit.terms.size(); ++i) {
      std::ranges::for_each(text::offered_keys(unit.terms[i]), note);
      if (i > 0) note(text::pair_key(unit.terms[i - 1].key, unit.terms[i].key));
    }
    candidates.push_back(std::move(candidate));
  }
  return candidates;
}

class Picker {
 public:
  Picker(const Reading& reading, std::size_t budget) : reading_(reading), room_(budget) {}

  [[nodiscard]] bool fits(std::size_t unit) const {
    return picked_.empty() || reading_.units()[unit].text.size() < room_;
  }

  void pick(std::size_t unit) {
    const std::string& words = reading_.units()[unit].text;
    const auto repeats = [&](std::size_t other) { return reading_.units()[other].text == words; };
    if (!fits(unit) || std::ranges::any_of(picked_, repeats)) return;
    picked_.push_back(unit);
    room_ -= std::min(room_, words.size() + 1);
  }

  /// What stands beside the evidence often names its subject or finishes its thought.
  void pick_neighbours(std::size_t keep_free) {
    const std::vector<Unit>& units = reading_.units();
    for (std::size_t i = 0; i < picked_.size() && room_ > keep_free; ++i) {
      const std::size_t unit = picked_[i];
      for (const std::size_t other : {unit - 1, unit + 1}) {
        if (other < units.size() && units[other].place.passage == units[unit].place.passage) pick(other);
      }
    }
  }

  [[nodiscard]] const std::vector<std::size_t>& picked() const { return picked_; }

 private:
  const Reading& reading_;
  std::size_t room_;
  std::vector<std::size_t> picked_;
};

std::string_view question_tail(std::string_view question) {
  question = trimmed(question);
  if (question.size() <= max_question_bytes) return question;
  std::size_t start = question.size() - max_question_bytes;
  while (is_continuation_byte(question[start])) ++start;
  return question.substr(start);
}

}  // namespace

Question::Question(std::string_view whole) : text(question_tail(whole)), terms(text::terms_of(text)) {}

Query::Query(Statement judged, const Question& asked)
    : statement(std::move(judged)),
      question(&asked),
      terms(text::terms_of(statement.text)),
      lead_terms(statement.needs_question ? asked.terms : text::terms_of(statement.lead)) {}

Selection select_evidence(const Reading& reading, const Query& query, std::size_t budget) {
  std::vector<Want> wants;
  want_terms(reading, query.terms, 1, wants);
  want_terms(reading, query.lead_terms, query.statement.needs_question ? 1 : 0.4, wants);
  want_terms(reading, query.question->terms, 0.1, wants);
  double total = 0;
  for (const Want& want : wants) total += want.weight;
  const auto weight_of = [&](const Candidate& candidate) {
    double weight = 0;
    for (const std::size_t want : candidate.wants) weight += wants[want].weight;
    return weight;
  };
  const auto gain = [&](const Candidate& candidate) { return weight_of(candidate) / candidate.length_penalty; };

  Selection selection;
  Picker picker(reading, budget);
  std::vector<Candidate> candidates = find_candidates(reading, wants, query.statement.scope);
  // With little room, stop once units add little: most claims rest on one or two sentences.
  const double least_share = budget > 800 ? 0.04 : 0.12;
  double first_gain = 0;
  while (!candidates.empty()) {
    const auto best = std::ranges::max_element(candidates, {}, gain);
    if (gain(*best) < least_share * first_gain) break;
    if (picker.picked().empty()) {
      first_gain = gain(*best);
      selection.relevance = weight_of(*best) / total;
    }
    bool adds_words = false;
    for (const std::size_t index : best->wants) {
      Want& want = wants[index];
      adds_words = adds_words || (want.is_own && !want.covered);
      want.covered = true;
      want.weight *= covered_discount;
    }
    if (adds_words && selection.telling == picker.picked().size()) ++selection.telling;
    const std::size_t unit = best->unit;
    picker.pick(unit);
    std::erase_if(candidates, [&](const Candidate& other) { return other.unit == unit || !picker.fits(other.unit); });
  }
  if (const auto all = reading.all_units(query.statement.scope, budget)) {
    for (const std::size_t unit : *all) picker.pick(unit);
    selection.is_whole_scope = true;
  } else {
    // With no word in common, the opening of the scope is the best guess.
    if (picker.picked().empty()) picker.pick(reading.first_unit(query.statement.scope));
    picker.pick_neighbours(budget / 2);
  }
  selection.units = picker.picked();
  return selection;
}

std::vector<Evidence> places_of(const Reading& reading, const Selection& selection) {
  constexpr std::size_t most_shown = 3;
  const std::size_t shown = std::min(selection.units.size(), std::clamp<std::size_t>(selection.telling, 1, most_shown));
  std::vector<Evidence> places;
  places.reserve(shown);
  for (std::size_t i = 0; i < shown; ++i) places.push_back(reading.units()[selection.units[i]].place);
  return places;
}

}  // namespace evigate::judge
