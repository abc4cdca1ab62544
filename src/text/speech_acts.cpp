#include "text/speech_acts.hpp"

#include <algorithm>
#include <string>

#include "text/lexicon.hpp"
#include "text/sentences.hpp"
#include "text/terms.hpp"
#include "text/unicode.hpp"

namespace evigate::text {
namespace {

const Pattern& referral() {
  static const Pattern pattern(lexicon_expression("referral"));
  return pattern;
}

/// "The document does not cover floods" is a claim when a passage says those words.
bool passages_say(std::string_view words, std::span<const Passage> passages) {
  const std::string_view tail = words.substr(character_at(words, 0).end);  // Whatever the first letter's case.
  return std::ranges::any_of(passages,
                             [&](const Passage& passage) { return passage.text.find(tail) != std::string::npos; });
}

/// Deep in a sentence or in a quotation, the words of a refusal are someone else's.
bool is_reported(std::string_view clause, Span cue) {
  static const Pattern passive("^(?:not|n't)");
  static const Pattern attribution(lexicon_expression("attribution"));
  constexpr std::ptrdiff_t most_words_before = 3;
  if (character_at(clause, cue.start).script == Script::hangul || passive.matches(cue.of(clause))) return false;
  std::string_view before = clause.substr(0, cue.start);
  before.remove_prefix(attribution.find(before).value_or(Span{}).end);
  return before.find('"') != std::string_view::npos || before.find("“") != std::string_view::npos ||
         std::ranges::count_if(terms_of(before), &Term::is_content) > most_words_before;
}

/// "비회원은 내역을 확인할 수 없습니다" is about something that a passage also denies, not about the answerer.
bool passages_deny_too(std::string_view clause, Span cue, std::span<const Passage> passages) {
  Terms subject = terms_of(clause.substr(0, cue.start));
  std::erase_if(subject, [](const Term& term) { return !term.is_content(); });
  if (subject.size() < 2) return false;
  const std::string_view opening = subject[0].span.of(clause);
  return std::ranges::any_of(passages, [&](const Passage& passage) {
    const std::size_t at = passage.text.find(opening);
    if (at == std::string::npos) return false;
    const std::string_view rest = clipped(std::string_view(passage.text).substr(at), 400);
    const Terms sentence = terms_of(split_sentences(rest).front().of(rest));
    return has_negation(sentence) &&
           std::ranges::all_of(subject, [&](const Term& term) { return any_bears_out(sentence, term); });
  });
}

struct Act {
  ClaimKind kind = ClaimKind::statement;
  Span cue{};
};

Act act_of(std::string_view clause, std::span<const Passage> passages) {
  static const Pattern refusal(lexicon_expression("refusal"));
  static const Pattern weak_refusal(lexicon_expression("weak_refusal"));
  static const Pattern disclosure(lexicon_expression("disclosure"));
  static const Pattern first_person(R"(^i\b)");
  for (const Pattern* pattern : {&disclosure, &refusal, &weak_refusal}) {
    const auto cue = pattern->find(clause);
    if (!cue || is_reported(clause, *cue)) continue;
    if (!first_person.matches(cue->of(clause)) && passages_say(cue->of(clause), passages)) break;
    if (pattern == &weak_refusal && passages_deny_too(clause, *cue, passages)) break;
    return {pattern == &disclosure ? ClaimKind::disclosure : ClaimKind::refusal, *cue};
  }
  return {};
}

bool is_question(std::string_view sentence) {
  // A figure in a question can still be a claim: "Did you know that it costs $40?"
  static const Pattern asks(
      R"(^(?:would|could|can|do|is there|are there|shall|may|which|what|how)\b[^\d]*\?$|^[^\d]*(?:까요|나요|신가요|세요)\?$)");
  return asks.matches(sentence);
}

std::vector<Clause> split_at_turns(std::string_view sentence, Span rest, std::span<const Passage> passages) {
  static const Pattern turn(lexicon_expression("turn"));
  static const Pattern new_clause(lexicon_expression("new_clause"));
  std::vector<Clause> clauses;
  while (!rest.empty()) {
    Span joint = turn.find(sentence, rest.start).value_or(Span{rest.end, rest.end});
    // A Korean connective is the end of its clause's verb; an English one belongs to neither side.
    const auto clause_before = [&](Span at) {
      return trimmed(sentence,
                     {rest.start, character_at(sentence, at.start).script == Script::hangul ? at.end : at.start});
    };
    const Span clause = clause_before(joint);
    const Act act = act_of(clause.of(sentence), passages);
    if (act.kind != ClaimKind::statement) {
      if (const auto next = new_clause.capture(sentence.substr(0, clause.end), clause.start + act.cue.end))
        joint = next->group;
    }
    clauses.push_back({clause_before(joint), act.kind});
    rest.start = std::min(joint.end, rest.end);
  }
  return clauses;
}

/// Beside a refusal: "Unfortunately", "Based on the passages", "so please ask the front desk".
bool says_nothing(std::string_view clause) {
  static const Pattern source_talk(lexicon_expression("attribution") +
                                   "|^(?:unfortunately|sadly|in (?:short|summary|conclusion)),");
  const auto talk = source_talk.find(std::string(clause) + ",");
  return (talk && talk->size() >= clause.size()) || referral().matches(clause) ||
         std::ranges::none_of(terms_of(clause), &Term::is_content);
}

}  // namespace

std::vector<Clause> split_speech_acts(std::string_view sentence, std::span<const Passage> passages,
                                      bool after_refusal) {
  static const Pattern courtesy(lexicon_expression("courtesy"));
  std::vector<Clause> clauses;
  Span rest{0, sentence.size()};
  while (!rest.empty() && character_at(sentence, rest.start).script == Script::none &&
         character_at(sentence, rest.start).code > 0x2100) {
    rest = trimmed(sentence, {character_at(sentence, rest.start).end, rest.end});  // Emoji.
  }
  while (const auto opening = courtesy.find(rest.of(sentence))) {
    if (clauses.empty()) clauses.push_back({{0, 0}, ClaimKind::filler});
    clauses[0].span.end = rest.start + opening->end;
    rest = trimmed(sentence, {clauses[0].span.end, rest.end});
  }
  const std::string_view body = rest.of(sentence);
  if (!has_letters_or_digits(body)) return clauses;
  if (is_question(body) || (after_refusal && referral().matches(body))) {
    clauses.push_back({rest, ClaimKind::filler});
    return clauses;
  }
  const std::vector<Clause> parts = split_at_turns(sentence, rest, passages);
  if (std::ranges::count(parts, ClaimKind::statement, &Clause::kind) == std::ssize(parts)) {
    clauses.push_back({rest, ClaimKind::statement});
    return clauses;
  }
  for (Clause part : parts) {
    if (!has_letters_or_digits(part.span.of(sentence))) continue;
    if (part.kind == ClaimKind::statement && says_nothing(part.span.of(sentence))) part.kind = ClaimKind::filler;
    if (!clauses.empty() && clauses.back().kind == part.kind) {
      clauses.back().span.end = part.span.end;
    } else {
      clauses.push_back(part);
    }
  }
  return clauses;
}

}  // namespace evigate::text
