#include "entities/sentence.hpp"

#include <algorithm>

#include "evigate/core/names.hpp"
#include "text/lexicon.hpp"
#include "text/quantities.hpp"
#include "text/replies.hpp"
#include "text/sentences.hpp"
#include "text/terms.hpp"
#include "text/unicode.hpp"

namespace evigate::entities {
namespace {

using Kind = Thing::Kind;

/// Beyond this a sentence is a list, and its pairs say nothing.
constexpr std::size_t longest_sentence = 2000;

/// The words of a stretch that are worth retrieving with.
std::string relation_in(std::string_view sentence, Span stretch, const std::vector<Thing>& things) {
  std::string relation;
  const std::string_view text = stretch.of(sentence);
  for (const text::Term& term : text::terms_of(text)) {
    const Span span{stretch.start + term.span.start, stretch.start + term.span.end};
    const bool is_in_thing = std::ranges::any_of(things, [&](const Thing& thing) { return thing.span.overlaps(span); });
    if (term.is_content() && !is_in_thing) relation.append(relation.empty() ? "" : " ").append(term.span.of(text));
  }
  return relation;
}

/// "A and B" says nothing of A with B.
bool only_lists(std::string_view between) {
  static const text::Pattern list_word("^[\\s,]*(?:" + text::lexicon_expression("listing") + ")[\\s,]*$");
  return list_word.matches(between);
}

/// With no second name, an English sentence's news is its last word: "died of a heart attack", "is unknown".
std::optional<Entity> closing_word(std::string_view rest) {
  const text::Terms terms = text::terms_of(rest);
  // The last of several clauses or items is no more telling than the rest.
  static const text::Pattern runs_on(R"(,|\d|\b(?:and|or|that|which|who)\b)");
  if (terms.size() < 2 || runs_on.matches(rest) || terms.back().kind != text::Term::Kind::word) return std::nullopt;
  const std::string word(terms.back().span.of(rest));
  Entity entity = entity_of(word, {});
  entity.aliases.push_back(word.ends_with('s') ? word.substr(0, word.size() - 1) : word + "s");
  return entity;
}

/// Where nothing could be paired: the subject with its closing word, or else each name alone.
std::vector<Fact> unpaired_facts(std::string_view sentence, const std::vector<Thing>& things,
                                 const std::vector<Entity>& names) {
  const std::string relation = relation_in(sentence, {0, sentence.size()}, things);
  const bool may_close = !is_korean(sentence) && names.size() == 1 && things.back().kind != Kind::year;
  std::vector<Fact> facts;
  facts.reserve(names.size());
  for (const Entity& name : names)
    facts.push_back({name, relation, may_close ? closing_word(sentence.substr(things.back().span.end)) : std::nullopt});
  return facts;
}

}  // namespace

std::vector<Span> sentences_of(std::string_view text) {
  const std::size_t start = text::after_reasoning(text).value_or(text.size());
  std::vector<Span> sentences;
  for (const Span sentence : text::split_sentences(text.substr(start))) {
    for (const Span part : text::split_to_fit(text, {start + sentence.start, start + sentence.end}, longest_sentence))
      sentences.push_back(part);
  }
  return sentences;
}

bool is_korean(std::string_view sentence) {
  // A gloss in an English sentence does not make it Korean. Korean ends on its verb.
  for (std::size_t at = sentence.size(); at > 0; --at) {
    const text::Character last = text::character_before(sentence, at);
    if (last.code == U')' && sentence.rfind('(', at - 1) != std::string_view::npos)
      at = sentence.rfind('(', at - 1) + 1;
    if (last.script != text::Script::none && last.script != text::Script::digit)
      return last.script == text::Script::hangul;
  }
  return false;
}

bool is_conclusion(std::string_view sentence) {
  static const text::Pattern opening("^\\W*?(?:" + text::lexicon_expression("conclusion") + ")");
  return opening.matches(sentence);
}

std::optional<Thing> quantity_thing(std::string_view sentence, std::size_t offset) {
  static const text::Pattern in_citation(R"((?:\[[\w ,:^-]*|【)$)");
  const auto quantity = text::quantity_at(sentence, offset);
  if (!quantity || std::ranges::none_of(quantity->span.of(sentence), text::is_digit)) return std::nullopt;
  const std::size_t near = offset - std::min<std::size_t>(offset, 24);
  if (in_citation.matches(Span{near, offset}.of(sentence))) return std::nullopt;
  const auto digits = static_cast<std::int64_t>(std::min(quantity->value, 1e15));
  if (quantity->kind == text::Quantity::Kind::date)
    return Thing{quantity->span, digits % 10000 == 0 ? Kind::year : Kind::date};
  const bool is_year = quantity->span.size() == 4 && digits >= 1000 && digits <= 2100;
  return Thing{quantity->span, is_year ? Kind::year : Kind::number};
}

std::optional<Span> quoted_title(std::string_view sentence, std::size_t offset) {
  static const text::Pattern quoted(
      R"re(^(?:"([^"]{2,80})"|“([^”]{2,80})”|《([^》]{1,80})》|〈([^〉]{1,80})〉|『([^』]{1,80})』|「([^」]{1,80})」))re");
  const auto match = quoted.capture(sentence.substr(offset));
  if (!match) return std::nullopt;
  Span title{offset + match->group.start, offset + match->group.end};
  while (title.size() > 1 && contains(std::string_view(".,"), sentence[title.end - 1])) --title.end;
  const char32_t first = text::character_at(sentence, title.start).code;
  const bool is_speech = text::is_lower(first) || std::ranges::count(title.of(sentence), ' ') > 9;
  return is_speech || text::character_at(sentence, title.start).script == text::Script::none ? std::nullopt
                                                                                             : std::optional(title);
}

namespace {

using Placed = std::vector<std::pair<const Thing*, Entity>>;

std::vector<Fact> facts_about(const Entity& subject, std::string_view sentence, const std::vector<Thing>& things,
                              const Placed& placed) {
  std::vector<Fact> facts;
  const bool verb_is_last = is_korean(sentence);
  std::size_t from = 0;
  bool is_joint_subject = false;
  for (const auto& [thing, entity] : placed) {
    const Span before{std::min(from, thing->span.start), thing->span.start};
    is_joint_subject = entity.text == subject.text || (is_joint_subject && only_lists(before.of(sentence)));
    if (!is_joint_subject) {
      std::string relation =
          verb_is_last ? "" : relation_in(sentence, {facts.empty() ? 0 : before.start, before.end}, things);
      if (relation.empty())
        relation = facts.empty() ? relation_in(sentence, {0, sentence.size()}, things) : facts.back().relation;
      facts.push_back({subject, std::move(relation), entity});
    }
    from = thing->span.end;
  }
  return facts;
}

}  // namespace

Extraction relate(std::string_view sentence, const std::vector<Thing>& things,
                  const std::optional<Entity>& last_subject, bool pairs_years) {
  Extraction extraction;
  Placed placed;
  for (const Thing& thing : things) {
    if (thing.kind == Kind::pronoun && !last_subject) continue;
    Entity entity =
        thing.kind == Kind::pronoun ? last_subject.value_or(Entity{}) : entity_of(thing.span.of(sentence), thing);
    const bool is_new = std::ranges::count(extraction.entities, entity.text, &Entity::text) == 0;
    if (thing.kind <= Kind::person && is_new) extraction.entities.push_back(entity);
    if (!thing.is_quantity() && (!extraction.subject || thing.is_topic)) extraction.subject = entity;
    if (thing.kind != Kind::year || pairs_years) placed.emplace_back(&thing, std::move(entity));
  }
  if (!extraction.subject || is_conclusion(sentence)) return extraction;
  const Entity subject = *extraction.subject;
  extraction.facts = facts_about(subject, sentence, things, placed);
  if (extraction.facts.empty())
    extraction.facts =
        unpaired_facts(sentence, things, extraction.entities.empty() ? std::vector{subject} : extraction.entities);
  return extraction;
}

}  // namespace evigate::entities
