#include "text/speech_acts.hpp"

#include <algorithm>
#include <string>

#include "text/lexicon.hpp"
#include "text/terms.hpp"
#include "text/unicode.hpp"

namespace evigate::text {
namespace {

/// "The document does not cover floods" is a claim when a passage says those words.
bool passages_say(std::string_view words, std::span<const Passage> passages) {
  const std::string_view tail = words.substr(character_at(words, 0).end);  // Whatever the first letter's case.
  return std::ranges::any_of(passages,
                             [&](const Passage& passage) { return passage.text.find(tail) != std::string::npos; });
}

ClaimKind kind_of(std::string_view clause, std::span<const Passage> passages) {
  static const Pattern refusal(lexicon_expression("refusal"));
  static const Pattern weak_refusal(lexicon_expression("weak_refusal"));
  static const Pattern disclosure(lexicon_expression("disclosure"));
  static const Pattern first_person(R"(^i\b)");
  if (disclosure.matches(clause)) return ClaimKind::disclosure;
  auto cue = refusal.find(clause);
  if (!cue) cue = weak_refusal.find(clause);
  if (!cue) return ClaimKind::statement;
  const std::string_view words = cue->of(clause);
  return !first_person.matches(words) && passages_say(words, passages) ? ClaimKind::statement : ClaimKind::refusal;
}

bool is_question(std::string_view sentence) {
  // A figure in a question can still be a claim: "Did you know that it costs $40?"
  static const Pattern asks(R"(^(?:would|could|can|do|is there|are there|shall|may|which|what|how)\b[^\d]*\?$|^[^\d]*(?:까요|나요|신가요|세요)\?$)");
  return asks.matches(sentence);
}

std::vector<Span> split_at_turns(std::string_view sentence, Span rest) {
  static const Pattern turn(lexicon_expression("turn"));
  std::vector<Span> clauses;
  while (const auto match = turn.find(sentence, rest.start)) {
    // A Korean connective is the end of its clause's verb; an English one belongs to neither side.
    const bool is_ending = character_at(sentence, match->start).script == Script::hangul;
    clauses.push_back(trimmed(sentence, {rest.start, is_ending ? match->end : match->start}));
    rest.start = match->end;
  }
  clauses.push_back(trimmed(sentence, rest));
  return clauses;
}

}  // namespace

std::vector<Clause> split_speech_acts(std::string_view sentence, std::span<const Passage> passages,
                                      bool after_refusal) {
  static const Pattern courtesy(lexicon_expression("courtesy"));
  static const Pattern referral(lexicon_expression("referral"));
  static const Pattern source_talk(lexicon_expression("attribution") + "|^(?:unfortunately|however|therefore|sadly),?$");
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
  if (is_question(body) || (after_refusal && referral.matches(body))) {
    clauses.push_back({rest, ClaimKind::filler});
    return clauses;
  }
  const std::vector<Span> parts = split_at_turns(sentence, rest);
  std::vector<ClaimKind> kinds;
  for (const Span part : parts) kinds.push_back(kind_of(part.of(sentence), passages));
  if (std::ranges::count(kinds, ClaimKind::statement) == std::ssize(kinds)) {
    clauses.push_back({rest, ClaimKind::statement});
    return clauses;
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::string_view part = parts[i].of(sentence);
    if (!has_letters_or_digits(part)) continue;
    const std::string with_comma = std::string(part) + ",";
    const auto talk = source_talk.find(with_comma);
    const bool says_nothing = (talk && talk->size() >= part.size()) || referral.matches(part) ||
                              std::ranges::none_of(terms_of(part), &Term::is_content);
    const ClaimKind kind = kinds[i] == ClaimKind::statement && says_nothing ? ClaimKind::filler : kinds[i];
    if (!clauses.empty() && clauses.back().kind == kind) {
      clauses.back().span.end = parts[i].end;
    } else {
      clauses.push_back({parts[i], kind});
    }
  }
  return clauses;
}

}  // namespace evigate::text
