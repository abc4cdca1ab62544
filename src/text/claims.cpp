#include "evigate/text/claims.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "text/citations.hpp"
#include "text/lexicon.hpp"
#include "text/markdown.hpp"
#include "text/replies.hpp"
#include "text/sentences.hpp"
#include "text/speech_acts.hpp"
#include "text/terms.hpp"
#include "text/unicode.hpp"

namespace evigate {
namespace text {
namespace {

/// A longer claim would leave the judge too little room for its evidence.
constexpr std::size_t max_claim_bytes = 520;
constexpr std::size_t max_lead_bytes = 110;

/// Where the delivered answer starts: after a leading reasoning block.
Result<std::size_t> answer_start(std::string_view answer) {
  if (const auto start = after_reasoning(answer)) return *start;
  return Error{ErrorCode::bad_input, "the answer stops inside its reasoning block", "answer",
               "give the generator more tokens"};
}

std::size_t count_words(std::string_view text) { return static_cast<std::size_t>(std::ranges::count(text, ' ')) + 1; }

bool states_a_fact(std::string_view text) {
  static const WordSet verbs = lexicon_words("verb_hint");
  static const Pattern numbering(R"(^(?:for )?(?:step|part|option|method|section)? ?\d{1,2}(?:[.:)]|단계|$))");
  static const Pattern korean_sentence("(?:다|요)[.:]?$");
  const std::size_t skipped = numbering.find(text).value_or(Span{}).end;
  return korean_sentence.matches(text) || std::ranges::any_of(terms_of(text.substr(skipped)), [&](const Term& term) {
           return term.quantity || verbs.contains(ascii_lower(term.span.of(text.substr(skipped))));
         });
}

/// A heading or a lead-in such as "Steps:" names what follows and claims nothing.
bool is_caption(std::string_view text, Block::Kind block, bool more_follows) {
  static const Pattern announces(
      R"((?:as follows|the following(?: \pL+)?|these steps|다음과 같\pL+)[:.]$|^here\b.*:$)");
  if (!more_follows) return false;
  if (announces.matches(text)) return std::ranges::none_of(text, is_digit) && count_words(text) <= 14;
  return (block == Block::Kind::heading || text.ends_with(':')) && count_words(text) <= 7 && !states_a_fact(text);
}

/// macOS saves Hangul as separate letters, and our patterns are written in syllables.
MappedText with_whole_syllables(const MappedText& text) {
  const std::string_view letters = text.str();
  const auto is_vowel_or_final = [&](std::size_t at) {
    const char32_t code = character_at(letters, at).code;
    return code >= 0x1161 && code <= 0x11C2;
  };
  MappedText whole;
  std::size_t copied = 0;
  for (std::size_t start = 0, end = 0; start < letters.size(); start = end) {
    const std::size_t second = end = character_at(letters, start).end;
    while (is_vowel_or_final(end)) end = character_at(letters, end).end;
    if (end == second) continue;
    const Span origin = text.locate({start, end});
    const std::string syllable = composed(Span{start, end}.of(letters));
    if (origin.size() < syllable.size()) continue;
    whole.append(text, {std::exchange(copied, end), start});
    whole.append_source(syllable.substr(0, syllable.size() - 1), origin.start);
    whole.append_source(syllable.substr(syllable.size() - 1), origin.end - 1);
  }
  whole.append(text, {copied, letters.size()});
  return whole;
}

MappedText without_attribution(MappedText claim) {
  static const Pattern attribution(lexicon_expression("attribution"));
  static const Pattern bullet(R"(^(?:[•◦▪·]|\d{1,2}[.)] |step \d{1,2}[:.]) *)");
  for (const Pattern* pattern : {&bullet, &attribution, &attribution}) {
    const auto match = pattern->find(claim.str());
    if (!match) continue;
    MappedText shorter = claim.slice({0, match->start});
    shorter.append(claim, {match->end, claim.str().size()});
    claim = shorter.slice(trimmed(shorter.str(), {0, shorter.str().size()}));
  }
  return claim;
}

/// The noun phrase that opens a sentence, if it plainly has one: "The Harbor team", "카페는".
std::string subject_of(std::string_view sentence) {
  static const Pattern korean_topic(R"(^((?:\S+ ){0,3}?\S+[은는]) )");
  if (character_at(sentence, 0).script == Script::hangul) {
    const auto topic = korean_topic.capture(sentence);
    return topic ? std::string(topic->group.of(sentence)) : "";
  }
  const Terms terms = terms_of(sentence);
  const std::size_t first = !terms.empty() && terms[0].span.of(sentence) == "The" ? 1 : 0;
  std::size_t end = first;
  for (; end < terms.size() && end < first + 4 && terms[end].is_content(); ++end) {
    const std::string_view word = terms[end].span.of(sentence);
    const bool is_lowercase = is_lower(character_at(word, 0).code);
    const bool may_be_verb = first == 0 || word.ends_with('s') || word.ends_with("ed");
    if (end > first && ((is_lowercase && may_be_verb) || sentence[terms[end - 1].span.end] == ',')) break;
  }
  return end > first ? std::string(Span{terms[0].span.start, terms[end - 1].span.end}.of(sentence)) : "";
}

bool opens_with_pronoun(std::string_view sentence) {
  static const WordSet pronouns = lexicon_words("pronoun");
  return pronouns.contains(ascii_lower(sentence.substr(0, word_end(sentence, 0))));
}

std::string tail_of(std::string_view lead) {
  if (lead.size() <= max_lead_bytes) return std::string(lead);
  const std::size_t space = lead.find(' ', lead.size() - max_lead_bytes);
  return space == std::string_view::npos ? "" : std::string(lead.substr(space + 1));
}

/// Cuts a sentence where one cited clause ends and another starts: "A is red [1], and B is blue [2]".
std::vector<Span> split_between_citations(std::string_view text, Span sentence,
                                          std::span<const PlacedCitation> citations) {
  static const Pattern conjunction(lexicon_expression("conjunction"));
  constexpr std::size_t min_words = 4;
  std::vector<Span> clauses;
  for (const PlacedCitation& placed : citations) {
    if (placed.at <= sentence.start || placed.at >= std::min(sentence.end, citations.back().at)) continue;
    const Span left{sentence.start, placed.at};
    const Span right{placed.at, sentence.end};
    const auto joint = conjunction.find(clipped(right.of(text), 24));
    if (!joint || count_words(left.of(text)) < min_words ||
        count_words(clipped(right.of(text).substr(joint->end), max_claim_bytes)) < min_words) {
      continue;
    }
    clauses.push_back(left);
    sentence.start = right.start + joint->end;
  }
  clauses.push_back(sentence);
  return clauses;
}

class ClaimBuilder {
 public:
  explicit ClaimBuilder(std::span<const Passage> passages) : passages_(passages), names_(passages) {}

  void add_block(const Block& block, bool is_last) {
    const CitedText cited = lift_citations(block, names_);
    const std::string_view text = cited.text.str();
    if (block.kind != Block::Kind::item && block.kind != Block::Kind::row) lead_ins_.clear();
    lead_ins_.resize(block.depth + 1);
    const bool is_prose = block.kind != Block::Kind::row && block.kind != Block::Kind::code;
    const auto sentences = is_prose ? split_sentences(text) : std::vector{trimmed(text, {0, text.size()})};
    // Where a block opens with a marker, its markers stand before their sentences.
    const bool markers_lead = !cited.citations.empty() && cited.citations[0].at == 0;
    std::span<const PlacedCitation> unplaced = cited.citations;
    for (std::size_t i = 0; i < sentences.size(); ++i) {
      const bool is_final = i + 1 == sentences.size();
      const std::size_t limit = markers_lead ? sentences[i].end : sentences[is_final ? i : i + 1].start + 1;
      const auto own = take_before(unplaced, is_final ? text.size() + 1 : limit);
      add_sentence(block, cited.text, sentences[i], own, !is_last || !is_final);
    }
    if (!claims_.empty()) attach(unplaced);
    if (trimmed(text).ends_with(':') && !sentences.empty() && !claims_.empty()) {
      lead_ins_[block.depth] = tail_of(claims_.back().text.str());
    } else {
      lead_ins_[block.depth].clear();
    }
  }

  std::vector<Claim> finish(std::span<const GivenCitation> given) && {
    join_affirmation();
    mark_short_answer();
    for (const GivenCitation& citation : given) {
      const Citation resolved{.label = citation.ref, .passages = names_.by_any(citation.ref)};
      for (Claim& claim : claims_) {
        const bool covered = citation.span.value_or(Span{0, SIZE_MAX}).overlaps(claim.text.source_span());
        if (claim.kind == ClaimKind::statement && covered) claim.citations.push_back(resolved);
      }
    }
    return std::move(claims_);
  }

 private:
  static std::span<const PlacedCitation> take_before(std::span<const PlacedCitation>& citations, std::size_t limit) {
    std::size_t count = 0;
    while (count < citations.size() && citations[count].at < limit) ++count;
    const auto taken = citations.first(count);
    citations = citations.subspan(count);
    return taken;
  }

  void attach(std::span<const PlacedCitation> citations) {
    for (const PlacedCitation& placed : citations) claims_.back().citations.push_back(placed.citation);
  }

  void add_sentence(const Block& block, const MappedText& text, Span sentence,
                    std::span<const PlacedCitation> citations, bool more_follows) {
    static const Pattern source_list("^" + lexicon_expression("source_prefix") + ":?$");
    const std::string_view words = sentence.of(text.str());
    std::vector<Clause> clauses{{{0, words.size()}, ClaimKind::statement}};
    if (source_list.matches(words) || is_caption(words, block.kind, more_follows)) {
      clauses[0].kind = ClaimKind::filler;
    } else if (block.kind != Block::Kind::code && block.kind != Block::Kind::row) {
      clauses = split_speech_acts(words, passages_, has_refused_);
    }
    for (const Clause& clause : clauses) {
      const Span span{sentence.start + clause.span.start, sentence.start + clause.span.end};
      if (clause.kind == ClaimKind::statement) {
        add_statement(block, text, span, citations);
      } else {
        has_refused_ = has_refused_ || clause.kind == ClaimKind::refusal;
        claims_.push_back({.kind = clause.kind, .text = text.slice(span)});
      }
      if (!claims_.empty()) attach(take_before(citations, span.end + 1));
    }
    if (!claims_.empty()) attach(citations);
  }

  void add_statement(const Block& block, const MappedText& text, Span span,
                     std::span<const PlacedCitation>& citations) {
    const auto clauses = split_between_citations(text.str(), span, citations);
    for (std::size_t c = 0; c < clauses.size(); ++c) {
      const MappedText whole = without_attribution(text.slice(clauses[c]));
      if (!has_letters_or_digits(whole.str())) continue;
      const std::size_t first = claims_.size();
      for (const Span piece : split_to_fit(whole.str(), {0, whole.str().size()}, max_claim_bytes)) {
        const std::string_view words = piece.of(whole.str());
        const bool continues = c > 0 || piece.start > 0 || opens_with_pronoun(words);
        std::string lead = continues ? subject_ : "";
        if (lead.empty() && block.depth > 0) lead = lead_ins_[block.depth - 1];
        if (!continues) subject_ = subject_of(words);
        claims_.push_back({.text = whole.slice(piece), .lead = std::move(lead)});
      }
      attach(c + 1 < clauses.size() ? take_before(citations, clauses[c].end + 1)
                                    : take_before(citations, span.end + 1));
      for (std::size_t i = first; i + 1 < claims_.size(); ++i) claims_[i].citations = claims_.back().citations;
    }
  }

  /// "Yes." answers the question together with the sentence that explains it.
  void join_affirmation() {
    static const Pattern affirmation(lexicon_expression("affirmation"));
    const auto first = std::ranges::find(claims_, ClaimKind::statement, &Claim::kind);
    const auto word = first == claims_.end() ? std::nullopt : affirmation.find(first->text.str());
    if (!word) return;
    first->needs_question = true;
    const auto next = first + 1;
    if (word->end < first->text.str().size() || next == claims_.end() || next->kind != ClaimKind::statement) return;
    first->text.append_inserted(" ");
    first->text.append(next->text, {0, next->text.str().size()});
    first->citations.insert(first->citations.end(), next->citations.begin(), next->citations.end());
    claims_.erase(next);
  }

  void mark_short_answer() {
    static const Pattern points_back(R"(^(?:the answer is|answer:|it(?:'s| is| was)|that(?:'s| is| was)) |^정답은 )");
    const auto first = std::ranges::find(claims_, ClaimKind::statement, &Claim::kind);
    if (first == claims_.end()) return;
    const std::string& words = first->text.str();
    const bool alone = std::ranges::count(claims_, ClaimKind::statement, &Claim::kind) == 1;
    const bool korean = character_before(words, words.find_last_not_of(".! ") + 1).script == Script::hangul;
    const std::size_t short_answer_words = korean ? 3 : 4;
    if (count_words(words) <= (alone ? short_answer_words : 2) && first->lead.empty()) first->needs_question = true;
    if (points_back.matches(words) && count_words(words) <= 8) first->needs_question = true;
  }

  std::span<const Passage> passages_;
  PassageNames names_;
  std::vector<Claim> claims_;
  std::vector<std::string> lead_ins_;  ///< By list depth.
  std::string subject_;
  bool has_refused_ = false;
};

class RuleClaimExtractor final : public ClaimExtractor {
 public:
  [[nodiscard]] Identity identity() const override {
    return {.name = "evigate-claims", .revision = EVIGATE_VERSION "+" + lexicon_revision()};
  }

  [[nodiscard]] Result<std::vector<Claim>> extract(const ClaimRequest& request) const override {
    const auto start = answer_start(request.answer);
    if (!start) return start.error();
    if (trimmed(folded(request.answer.substr(*start))).empty()) {
      return Error{ErrorCode::bad_input, "the answer is blank", "answer", "check that the generator returned text"};
    }
    auto blocks = read_markdown(request.answer, *start);
    // "42." is an answer, not an empty list.
    if (blocks.empty()) blocks.push_back({.text = MappedText(request.answer, {*start, request.answer.size()})});
    for (Block& block : blocks) block.text = with_whole_syllables(block.text);
    ClaimBuilder builder(request.passages);
    for (const Block& block : blocks) builder.add_block(block, &block == &blocks.back());
    return std::move(builder).finish(request.citations);
  }
};

}  // namespace
}  // namespace text

std::shared_ptr<const ClaimExtractor> make_claim_extractor() { return std::make_shared<text::RuleClaimExtractor>(); }

}  // namespace evigate
