#include "judge/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "text/lexicon.hpp"

namespace evigate::judge {
namespace {

using text::Quantity;
using text::Term;

/// "It closes at five" repeats a sentence only if "it" is the same thing in both places.
bool lead_stands_near(const Reading& reading, const Query& query, std::size_t unit) {
  constexpr std::size_t look_back = 3;
  return std::ranges::all_of(query.lead_terms, [&](const Term& term) {
    bool found = !term.is_content();
    for (std::size_t near = unit - std::min(unit, look_back); near <= unit && !found; ++near) {
      found = text::any_bears_out(reading.units()[near].terms, term);
    }
    return found;
  });
}

/// Whether `claimed` could be `known` with fewer significant digits: 12 million for 11.9 million.
bool may_be_rounded(double known, double claimed) {
  if (known <= 0 || claimed <= 0 || std::abs(known - claimed) > 0.05 * known) return false;
  for (int digits = 1; digits <= 4; ++digits) {
    const double step = std::pow(10, std::floor(std::log10(known)) + 1 - digits);
    if (std::abs((std::round(known / step) * step) - claimed) < step * 1e-6) return true;
  }
  return false;
}

bool is_another_value_for(const Quantity& known, const Quantity& claimed) {
  if (known.kind != claimed.kind || known.approximate || claimed.approximate || are_compatible(known, claimed))
    return false;
  if (known.kind == Quantity::Kind::time) {
    return std::fmod(known.value, 720) != std::fmod(claimed.value, 720);  // "5:00" may be either.
  }
  if (known.kind == Quantity::Kind::date) return true;
  if (known.dimension != claimed.dimension) {
    const auto family = [](std::string_view dimension) { return dimension.substr(0, dimension.find(':')); };
    return known.value == claimed.value && family(known.dimension) == family(claimed.dimension) &&
           family(known.dimension) != "count";
  }
  // A conversion between units is rarely exact: 30 days, one month.
  if (known.unit_size != claimed.unit_size) return std::abs(known.amount() - claimed.amount()) > 0.1 * known.amount();
  const bool is_year = known.span.size() == 4 && known.value >= 1000 && known.value <= 2999;
  return is_year || !may_be_rounded(known.value, claimed.value);
}

/// Whether two terms have a neighbouring word in common, and so fill the same slot.
bool share_a_neighbour(const text::Terms& source, std::size_t known, const text::Terms& claim, std::size_t claimed) {
  const auto agree = [&](std::size_t in_source, std::size_t in_claim) {
    return in_source < source.size() && in_claim < claim.size() && text::bears_out(source[in_source], claim[in_claim]);
  };
  return agree(known - 1, claimed - 1) || agree(known + 1, claimed + 1);
}

}  // namespace

std::optional<std::size_t> repeated_sentence(const Reading& reading, const Query& query) {
  const auto index = reading.find_sentence(query.statement.text, query.statement.scope);
  if (!index) return std::nullopt;
  const Unit& unit = reading.units()[*index];
  if (query.statement.needs_question) {
    // A menu entry or title that happens to equal a short answer does not answer the question.
    if (query.terms.size() < 3 || !unit.text.ends_with('.')) return std::nullopt;
  } else if (!lead_stands_near(reading, query, *index)) {
    return std::nullopt;
  }
  return index;
}

std::optional<Judgement> changed_quantity(const Reading& reading, const Query& query, const Selection& selection) {
  const Unit& unit = reading.units()[selection.units.front()];
  const text::Terms& claim = query.terms;
  if (text::has_negation(claim) != text::has_negation(unit.terms)) return std::nullopt;
  const auto differs = [&](const Term& term) { return term.is_content() && !text::any_bears_out(unit.terms, term); };
  if (std::ranges::count_if(claim, differs) != 1 || std::ranges::count_if(claim, &Term::is_content) < 2) {
    return std::nullopt;
  }
  const auto changed = std::ranges::find_if(claim, differs);
  // In "2018–19" the second figure is short for another.
  const std::string_view before = query.statement.text.substr(0, changed->span.start);
  if (before.ends_with("–") || before.ends_with('-') || before.ends_with('/')) return std::nullopt;
  if (!changed->quantity || reading.bears_out(*changed, query.statement.scope)) return std::nullopt;
  // With two figures left over, the statement may be their sum or difference.
  const auto is_left_over = [&](const Term& known) {
    return known.quantity && known.quantity->kind == changed->quantity->kind &&
           known.quantity->dimension == changed->quantity->dimension && !text::any_bears_out(claim, known);
  };
  if (std::ranges::count_if(unit.terms, is_left_over) > 1) return std::nullopt;
  for (std::size_t i = 0; i < unit.terms.size(); ++i) {
    const Term& known = unit.terms[i];
    if (!known.quantity || text::any_bears_out(claim, known) ||
        !is_another_value_for(*known.quantity, *changed->quantity) ||
        !share_a_neighbour(unit.terms, i, claim, static_cast<std::size_t>(changed - claim.begin()))) {
      continue;
    }
    return Judgement{
        .verdict = Verdict::contradicted,
        .risk = proven_wrong_risk,
        .evidence = {unit.place},
        .fault = changed->span,
        .code = "quantity_changed",
        .reason = fmt::format("says “{}”, not “{}”", known.span.of(unit.text), changed->span.of(query.statement.text))};
  }
  return std::nullopt;
}

bool invents_specifics(const Reading& reading, const Query& query) {
  std::size_t known_words = 0;
  std::size_t other_words = 0;
  bool has_new_specific = false;
  bool has_known_name = false;
  const auto count = [&](const Term& term) {
    if (!term.is_content()) return;
    const bool known = reading.bears_out(term, query.statement.scope);
    const bool specific = term.kind != Term::Kind::word;
    has_new_specific = has_new_specific || (specific && !known);
    has_known_name = has_known_name || (known && term.kind == Term::Kind::name);
    if (known) ++known_words;
    if (!known && !specific) ++other_words;
  };
  static const text::Pattern personal(text::lexicon_expression("personal"));
  if (personal.matches(query.statement.text)) return true;
  std::ranges::for_each(query.terms, count);
  if (query.statement.needs_question) std::ranges::for_each(query.lead_terms, count);
  // The subject comes first in both languages.
  static const text::Pattern particular(text::lexicon_expression("particular"));
  const bool has_lead = !query.statement.needs_question && !query.lead_terms.empty();
  const text::Terms& opening = has_lead ? query.lead_terms : query.terms;
  const auto subject = std::ranges::find_if(opening, &Term::is_content);
  const bool subject_is_known = subject != opening.end() && reading.bears_out(*subject, query.statement.scope);
  const bool is_particular = particular.matches(has_lead ? query.statement.lead : query.statement.text);
  return (known_words > 0 && known_words >= other_words) ||
         (has_new_specific && (subject_is_known || has_known_name)) || (is_particular && subject_is_known);
}

std::vector<std::size_t> unrelated_passages(const Reading& reading, const Query& query) {
  std::vector<std::size_t> unrelated;
  if (query.statement.scope.size() < 2) return unrelated;
  for (const std::size_t& passage : query.statement.scope) {
    const auto shared = [&](const Term& term) { return term.is_content() && reading.bears_out(term, {&passage, 1}); };
    if (std::ranges::none_of(query.terms, shared) && std::ranges::none_of(query.lead_terms, shared)) {
      unrelated.push_back(passage);
    }
  }
  return unrelated;
}

std::optional<std::size_t> outdated_passage(const Reading& reading, Evidence first, Evidence second) {
  static const text::Pattern withdrawn(text::lexicon_expression("outdated"));
  static const text::Pattern edition(text::lexicon_expression("edition"));
  constexpr std::size_t heading_bytes = 120;
  // A passage's status stands in its heading or beside the statement.
  const auto status_of = [&](Evidence evidence) {
    const std::string_view passage = reading.passage(evidence.passage);
    return fmt::format("{}\n{}", clipped(passage, heading_bytes), evidence.span.of(passage));
  };
  const std::array statuses = {status_of(first), status_of(second)};
  if (withdrawn.matches(statuses[0]) != withdrawn.matches(statuses[1])) {
    return withdrawn.matches(statuses[0]) ? first.passage : second.passage;
  }
  const auto edition_of = [](std::string_view status) {
    const auto match = edition.capture(status);
    const auto stated = match ? text::quantity_at(status, match->group.start) : std::nullopt;
    const bool is_year = stated && stated->kind == Quantity::Kind::number && stated->value >= 1900;
    return stated ? stated->value * (is_year ? 10000 : 1) : 0;
  };
  const double a = edition_of(statuses[0]);
  const double b = edition_of(statuses[1]);
  constexpr double earliest_date = 19'000'000;
  if (a == 0 || b == 0 || a == b || (a >= earliest_date) != (b >= earliest_date)) return std::nullopt;
  return a < b ? first.passage : second.passage;
}

}  // namespace evigate::judge
