#include "judge/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "judge/rules.hpp"
#include "text/lexicon.hpp"
#include "text/unicode.hpp"

namespace evigate::judge {
namespace {

using text::Pattern;
using text::Term;
using text::Terms;

/// Past this, which words a condition governs is a guess, and the model decides.
constexpr std::size_t max_sentence_bytes = 420;

const Pattern& conditional_cue() {
  static const Pattern cue(text::lexicon_expression("conditional_cue"));
  return cue;
}

/// A sentence taken apart into a rule and what limits it.
struct Limited {
  std::string_view sentence;
  Span limit;
  bool is_exception;
  Terms terms{};
  Terms rule{};  ///< The terms outside the limit.
};

/// A rule in one sentence, and its exception in the next.
std::optional<Limited> read_caveat(const Reading& reading, std::size_t unit) {
  static const Pattern caveat(text::lexicon_expression("caveat"));
  const std::vector<Unit>& units = reading.units();
  if (unit + 1 == units.size() || units[unit + 1].place.passage != units[unit].place.passage) return std::nullopt;
  const Span first = units[unit].sentence;
  const Span second = units[unit + 1].sentence;
  const std::string_view passage = reading.passage(units[unit].place.passage);
  const auto match = second.start >= first.end ? caveat.capture(second.of(passage)) : std::nullopt;
  if (!match || second.end - first.start > max_sentence_bytes) return std::nullopt;
  const std::string_view both = Span{first.start, second.end}.of(passage);
  const std::size_t shift = second.start - first.start;
  return Limited{both, trimmed(both, {match->group.start + shift, match->group.end + shift}), true,
                 text::terms_of(both), text::terms_of(first.of(passage))};
}

std::optional<Limited> read_limit(std::string_view sentence) {
  static const Pattern condition(text::lexicon_expression("condition"));
  static const Pattern exception(text::lexicon_expression("exception"));
  static const Pattern korean_topic("[은는] ");
  static const Terms cues = text::terms_of(fmt::format("{}", fmt::join(text::lexicon_lines("limit_words"), " ")));
  if (sentence.size() > max_sentence_bytes) return std::nullopt;
  auto match = condition.capture(sentence);
  const bool is_exception = !match;
  if (!match) match = exception.capture(sentence);
  if (!match) return std::nullopt;
  Limited limited{sentence, trimmed(sentence, match->group), is_exception, text::terms_of(sentence)};
  // A Korean sentence's topic belongs to the rule, though it stands before the condition.
  if (const auto topic = korean_topic.find(limited.limit.of(sentence))) limited.limit.start += topic->end;
  std::ranges::copy_if(limited.terms, std::back_inserter(limited.rule), [&](const Term& term) {
    const bool is_outside = term.span.end <= limited.limit.start || term.span.start >= match->whole.end;
    return is_outside && !text::any_bears_out(cues, term);
  });
  return limited;
}

/// What the rule allows: its last word before an English limit, or its last word of all.
const Term* predicate_of(const Limited& limited) {
  const bool korean = text::character_before(limited.sentence, limited.limit.end).script == text::Script::hangul;
  const Term* before = nullptr;
  const Term* last = nullptr;
  for (const Term& term : limited.rule) {
    if (!term.is_content()) continue;
    last = &term;
    if (term.span.end <= limited.limit.start) before = &term;
  }
  return korean || before == nullptr ? last : before;
}

double share_borne_out(const Terms& wanted, const Terms& known) {
  const auto content = std::ranges::count_if(wanted, &Term::is_content);
  const auto found = std::ranges::count_if(
      wanted, [&](const Term& term) { return term.is_content() && text::any_bears_out(known, term); });
  return content == 0 ? 0 : static_cast<double>(found) / static_cast<double>(content);
}

/// The parts of a limit that must all hold. Exceptions are not split: keeping any shows that the
/// writer saw them.
std::vector<Span> parts_of(const Limited& limited) {
  static const Pattern joiner(text::lexicon_expression("condition_joiner"));
  std::vector<Span> parts;
  Span rest = limited.limit;
  const std::string_view head = limited.sentence.substr(0, rest.end);
  while (const auto joint = limited.is_exception ? std::nullopt : joiner.find(head, rest.start)) {
    parts.push_back(trimmed(head, {rest.start, joint->start}));
    rest.start = joint->end;
  }
  parts.push_back(trimmed(head, rest));
  return parts;
}

bool states_the_rule(const Limited& limited, const Query& query, const Term& predicate, bool has_failed) {
  Terms said = query.terms;
  if (query.statement.needs_question) said.insert(said.end(), query.lead_terms.begin(), query.lead_terms.end());
  if (text::has_negation(query.terms) != text::has_negation(limited.rule) || !text::any_bears_out(said, predicate)) {
    return false;
  }
  Terms known = limited.terms;
  known.insert(known.end(), query.question->terms.begin(), query.question->terms.end());
  if (limited.is_exception) {
    // A narrower claim may well be right: only the general rule needs its exception.
    return share_borne_out(limited.rule, said) >= 0.7 && share_borne_out(said, limited.terms) >= 0.9;
  }
  const auto is_new_specific = [&](const Term& term) {
    return term.kind > Term::Kind::word && !text::any_bears_out(known, term);
  };
  if (has_failed) return std::ranges::none_of(said, is_new_specific) && share_borne_out(said, known) >= 0.4;
  return share_borne_out(said, known) >= 0.66 && share_borne_out(said, limited.terms) >= 0.4;
}

/// Whether another sentence reports a condition's words as a plain fact, and so may show it met.
bool reported_as_met(const Terms& condition, const Limited& limited, const Reading& reading) {
  constexpr std::size_t units_to_try = 8;
  return std::ranges::any_of(reading.units_with(condition.back().key, {}, units_to_try), [&](std::size_t index) {
    const Unit& unit = reading.units()[index];
    return limited.sentence.find(unit.text) == std::string_view::npos &&
           share_borne_out(condition, unit.terms) >= 0.66 && !text::has_negation(unit.terms) &&
           !conditional_cue().matches(unit.text);
  });
}

std::optional<Span> dropped_part(const ConditionCheck& check, const Limited& limited, const Reading& reading,
                                 const Query& query, bool has_failed) {
  std::optional<Span> dropped;
  bool keeps_a_part = false;
  for (const Span part : parts_of(limited)) {
    Terms own;
    std::ranges::copy_if(limited.terms, std::back_inserter(own), [&](const Term& term) {
      return term.span.overlaps(part) && term.is_content() && !text::any_bears_out(limited.rule, term);
    });
    if (own.empty()) continue;
    const auto kept = std::ranges::count_if(own, [&](const Term& term) { return check.mentions(term); });
    if (2 * kept >= std::ssize(own) || (!limited.is_exception && reported_as_met(own, limited, reading))) {
      keeps_a_part = true;
    } else if (kept > 0 && conditional_cue().matches(query.statement.text)) {
      return std::nullopt;  // It touches this part under a condition of its own: the model decides.
    } else if (!dropped) {
      dropped = part;
    }
  }
  // A statement with a condition of its own may have put the source's in other words.
  return keeps_a_part || has_failed || !conditional_cue().matches(query.statement.text) ? dropped : std::nullopt;
}

}  // namespace

ConditionCheck::ConditionCheck(std::string_view whole_text, std::string_view question, bool is_excerpt)
    : is_excerpt_(is_excerpt) {
  static const Pattern unmet(text::lexicon_expression("unmet_cue"));
  for (const std::string_view source : {whole_text, unmet.matches(question) ? "" : question}) {
    for (const Term& term : text::terms_of(source)) {
      for (const text::Key key : text::offered_keys(term)) stated_.insert(key);
    }
  }
}

bool ConditionCheck::mentions(const Term& term) const {
  return stated_.contains(term.key) || stated_.contains(term.other_key) ||
         (!term.quantity && stated_.contains(term.topic));
}

std::optional<Judgement> ConditionCheck::find_dropped(const Reading& reading, const Query& query, std::size_t unit,
                                                      bool has_failed) const {
  const Unit& source = reading.units()[unit];
  if (source.is_structured) return std::nullopt;
  const std::string_view sentence = source.sentence.of(reading.passage(source.place.passage));
  for (const auto& limited : {read_limit(sentence), read_caveat(reading, unit)}) {
    const Term* predicate = limited ? predicate_of(*limited) : nullptr;
    if (!limited || predicate == nullptr || !states_the_rule(*limited, query, *predicate, has_failed)) continue;
    const auto dropped = dropped_part(*this, *limited, reading, query, has_failed);
    if (!dropped) continue;
    const auto verb =
        std::ranges::find_if(query.terms, [&](const Term& term) { return text::bears_out(term, *predicate); });
    return Judgement{
        .verdict = Verdict::contradicted,
        .risk = proven_wrong_risk,
        .evidence = {{source.place.passage, {source.sentence.start, source.sentence.start + limited->sentence.size()}}},
        .fault = verb == query.terms.end() ? std::nullopt
                                           : std::optional(Span{verb->span.start, query.terms.back().span.end}),
        .code = limited->is_exception ? "exception_dropped" : "condition_dropped",
        .reason = fmt::format("{}: “{}”", limited->is_exception ? "makes an exception" : "also requires",
                              dropped->of(limited->sentence))};
  }
  return is_excerpt_ ? find_dropped_quantity(query, source) : std::nullopt;
}

std::optional<Judgement> ConditionCheck::find_dropped_quantity(const Query& query, const Unit& source) const {
  if (share_borne_out(query.terms, source.terms) < 0.6) return std::nullopt;
  const auto lost = std::ranges::find_if(source.terms, [&](const Term& term) {
    return term.quantity && !stated_.contains(term.other_key != 0 ? term.other_key : term.key);
  });
  if (lost == source.terms.end()) return std::nullopt;
  return Judgement{.verdict = Verdict::contradicted,
                   .risk = proven_wrong_risk,
                   .evidence = {source.place},
                   .code = "quantity_dropped",
                   .reason = fmt::format("also gives “{}”", lost->span.of(source.text))};
}

}  // namespace evigate::judge
