#include "judge/probe.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "text/unicode.hpp"

namespace evigate::judge {
namespace {

using text::Term;
using text::Terms;

struct MarkedText {
  std::string text;
  std::vector<std::pair<Span, Mark>> marks;  ///< In order.

  void append(std::string_view words, Mark mark) {
    if (mark != Mark::none) marks.emplace_back(Span{text.size(), text.size() + words.size()}, mark);
    text += words;
  }
};

/// The model cannot tell that "3만 원" is "30,000원", so evidence is spelt as the claim spells it.
std::string_view spelling_for(const Term& known, std::string_view written, const Query& query) {
  for (const Term& claimed : query.terms) {
    if (known.quantity && claimed.quantity && known.quantity->dimension == claimed.quantity->dimension &&
        text::are_equal(*known.quantity, *claimed.quantity)) {
      return claimed.span.of(query.statement.text);
    }
  }
  return written;
}

MarkedText write_evidence(const Reading& reading, const Query& query, std::vector<std::size_t> units) {
  std::ranges::sort(units);
  MarkedText evidence;
  for (const std::size_t index : units) {
    const Unit& unit = reading.units()[index];
    const std::string_view words = unit.text;
    if (!evidence.text.empty()) evidence.text += ' ';
    std::size_t copied = 0;
    for (const Term& term : unit.terms) {
      const auto matches = [&](const Term& claimed) { return claimed.is_content() && text::bears_out(term, claimed); };
      if (std::ranges::none_of(query.terms, matches)) continue;
      evidence.append(Span{copied, term.span.start}.of(words), Mark::none);
      evidence.append(spelling_for(term, term.span.of(words), query), Mark::evidence_in_claim);
      copied = term.span.end;
    }
    evidence.append(words.substr(copied), Mark::none);
    const bool is_bare_line = unit.place.span.end == unit.sentence.end &&
                              text::character_before(words, words.size()).script != text::Script::none;
    if (is_bare_line) evidence.text += '.';
  }
  return evidence;
}

bool in_evidence(const Reading& reading, const Selection& selection, const Term& term) {
  return std::ranges::any_of(selection.units,
                             [&](std::size_t unit) { return text::any_bears_out(reading.units()[unit].terms, term); });
}

Mark mark_of(const Reading& reading, const Query& query, const Selection& selection, const Term& term) {
  if (!term.is_content()) return Mark::function_word;
  if (in_evidence(reading, selection, term)) return term.quantity ? Mark::quantity_in_evidence : Mark::word_in_evidence;
  if (reading.bears_out(term, query.statement.scope))
    return term.quantity ? Mark::quantity_elsewhere : Mark::word_elsewhere;
  if (term.quantity) return Mark::quantity_nowhere;
  if (text::any_bears_out(query.question->terms, term)) return Mark::word_in_question;
  return term.kind == Term::Kind::name ? Mark::name_nowhere : Mark::word_nowhere;
}

float share(std::ptrdiff_t part, std::ptrdiff_t whole) {
  return whole == 0 ? 0 : static_cast<float>(part) / static_cast<float>(whole);
}

std::array<float, feature_count> features_of(const Reading& reading, const Query& query, const Selection& selection,
                                             const std::vector<Mark>& marks, std::size_t claim_count) {
  const Terms& terms = query.terms;
  const Unit& best = reading.units()[selection.units.front()];
  const auto count = [&](Mark mark) { return std::ranges::count(marks, mark); };
  const auto up_to_two = [&](Mark mark) { return share(std::min<std::ptrdiff_t>(count(mark), 2), 2); };
  const auto content = std::ranges::count_if(terms, &Term::is_content);
  const auto nowhere = count(Mark::word_nowhere) + count(Mark::name_nowhere) + count(Mark::quantity_nowhere);
  const auto in_best = std::ranges::count_if(
      terms, [&](const Term& term) { return term.is_content() && text::any_bears_out(best.terms, term); });
  const auto lead_found = std::ranges::count_if(
      query.lead_terms, [&](const Term& term) { return term.is_content() && in_evidence(reading, selection, term); });
  const auto lead_content = std::ranges::count_if(query.lead_terms, &Term::is_content);
  std::ptrdiff_t known_pairs = 0;
  std::ptrdiff_t run = 0;
  std::ptrdiff_t longest_run = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (i > 0 && reading.has_pair(terms[i - 1], terms[i])) ++known_pairs;
    if (!terms[i].is_content()) continue;
    const bool is_new =
        marks[i] == Mark::word_nowhere || marks[i] == Mark::name_nowhere || marks[i] == Mark::quantity_nowhere;
    run = is_new ? run + 1 : 0;
    longest_run = std::max(longest_run, run);
  }
  const auto damped = [](std::ptrdiff_t number) { return std::log1p(static_cast<float>(number)) / 2; };
  const auto flag = [](bool set) { return set ? 1.0F : 0.0F; };
  return {share(nowhere, content),
          damped(nowhere),
          damped(longest_run),
          share(count(Mark::word_elsewhere), content),
          share(count(Mark::word_in_question), content),
          up_to_two(Mark::quantity_nowhere),
          up_to_two(Mark::quantity_elsewhere),
          up_to_two(Mark::name_nowhere),
          share(known_pairs, std::ssize(terms) - 1),
          share(in_best, content),
          static_cast<float>(selection.relevance),
          share(lead_content - lead_found, lead_content),
          damped(content),
          flag(text::has_negation(terms) != text::has_negation(best.terms)),
          flag(best.is_structured),
          flag(selection.is_whole_scope),
          flag(query.statement.needs_question),
          static_cast<float>(length_allowance(claim_count) / 2)};
}

void append_tokens(const MarkedText& marked, std::span<const model::Token> tokens, model::Sequence& sequence) {
  auto next = marked.marks.begin();
  for (const model::Token& token : tokens) {
    while (next != marked.marks.end() && next->first.end <= token.span.start) ++next;
    const bool is_marked = next != marked.marks.end() && next->first.overlaps(token.span);
    sequence.ids.push_back(token.id);
    sequence.marks.push_back(static_cast<std::int32_t>(is_marked ? next->second : Mark::none));
  }
}

MarkedText write_lead(const Reading& reading, const Query& query, const Selection& selection) {
  const std::string_view lead = query.statement.needs_question ? query.question->text : query.statement.lead;
  MarkedText marked{std::string(lead), {}};
  for (const Term& term : query.lead_terms) {
    const bool is_missing = term.is_content() && !in_evidence(reading, selection, term);
    marked.marks.emplace_back(term.span, is_missing ? Mark::lead_not_in_evidence : Mark::lead);
  }
  if (text::character_before(lead, lead.size()).script != text::Script::none) {
    marked.text += query.statement.needs_question ? "?" : ":";
  }
  return marked;
}

}  // namespace

double length_allowance(std::size_t claim_count) {
  return std::log(static_cast<double>(std::clamp<std::size_t>(claim_count, 1, 8)));
}

Probe make_probe(const model::Tokenizer& tokenizer, const Reading& reading, const Query& query,
                 const Selection& selection, Head head, std::size_t claim_count) {
  MarkedText claim{std::string(query.statement.text), {}};
  std::vector<Mark> marks;
  for (const Term& term : query.terms) {
    marks.push_back(mark_of(reading, query, selection, term));
    claim.marks.emplace_back(term.span, marks.back());
  }
  const MarkedText lead = write_lead(reading, query, selection);
  const auto claim_tokens = tokenizer.encode(claim.text);
  auto lead_tokens = tokenizer.encode(lead.text);
  constexpr std::size_t max_lead_tokens = 96;
  if (lead_tokens.size() > max_lead_tokens) {
    lead_tokens.erase(lead_tokens.begin(), lead_tokens.end() - max_lead_tokens);
  }

  // Dense text can overrun the window. The least telling evidence goes; the claim is never cut.
  const std::size_t taken = claim_tokens.size() + lead_tokens.size() + 3;
  const std::size_t room =
      std::max(model::window_tokens - std::min(taken, model::window_tokens), model::window_tokens / 4);
  std::vector<std::size_t> units = selection.units;
  MarkedText evidence;
  std::vector<model::Token> evidence_tokens;
  for (;; units.pop_back()) {
    evidence = write_evidence(reading, query, units);
    evidence_tokens = tokenizer.encode(evidence.text);
    if (evidence_tokens.size() <= room || units.size() == 1) break;
  }

  Probe probe{.head = head,
              .sequence = {},
              .claim_tokens = {},
              .features = features_of(reading, query, selection, marks, claim_count)};
  model::Sequence& sequence = probe.sequence;
  const auto append_special = [&](std::int32_t id, std::int32_t mark) {
    sequence.ids.push_back(id);
    sequence.marks.push_back(mark);
  };
  append_special(tokenizer.start_id(), static_cast<std::int32_t>(Mark::first_head) + static_cast<std::int32_t>(head));
  append_tokens(evidence, evidence_tokens, sequence);
  append_special(tokenizer.separator_id(), 0);
  append_tokens(lead, lead_tokens, sequence);
  sequence.read_from = sequence.ids.size();
  append_tokens(claim, claim_tokens, sequence);
  append_special(tokenizer.separator_id(), 0);
  for (const model::Token& token : claim_tokens) probe.claim_tokens.push_back(token.span);
  return probe;
}

}  // namespace evigate::judge
