#include <algorithm>

#include "entities/sentence.hpp"
#include "evigate/core/names.hpp"
#include "text/lexicon.hpp"
#include "text/unicode.hpp"
#include "text/word_edges.hpp"

// Korean has no capitals, so every noun phrase that is not made of common nouns counts as a name.
namespace evigate::entities {
namespace {

constexpr std::size_t syllable = 3;

/// 0 for none, 8 for ㄹ, and -1 for what is no Hangul syllable.
int final_consonant(char32_t code) {
  return code >= U'가' && code <= U'힣' ? static_cast<int>((code - U'가') % 28) : -1;
}

/// A particle takes one form after a consonant and another after a vowel: in 김민가, 가 is part of the name.
bool agrees(std::string_view noun, std::string_view tail) {
  const int last = final_consonant(text::character_before(noun, noun.size()).code);
  const char32_t first = text::character_at(tail, 0).code;
  if (last < 0) return true;
  if (contains(std::u32string_view(U"은을과으"), first) || tail == "이") return last != 0;
  if (contains(std::u32string_view(U"는를와가였예"), first)) return last == 0;
  return first != U'로' || last == 0 || last == 8;
}

bool is_listed(const char* section, std::string_view word) {
  static const text::WordMap<text::WordSet> lists = {{"function",
                                                      [] {
                                                        text::WordSet words = text::lexicon_words("function");
                                                        words.merge(text::lexicon_words("not_nouns"));
                                                        return words;
                                                      }()},
                                                     {"common_nouns", text::lexicon_words("common_nouns")},
                                                     {"subject_pronoun", text::lexicon_words("subject_pronoun")}};
  return lists.find(section)->second.contains(word);
}

struct Word {
  enum class Role : std::uint8_t { noun, common_noun, other };
  Span stem;
  std::string_view tail;
  Role role;
};

Word parse_word(std::string_view sentence, Span span) {
  static const text::Pattern predicate("(?:" + text::lexicon_expression("predicate") + ")$");
  const std::string_view word = span.of(sentence);
  if (is_listed("common_nouns", word)) return {span, "", Word::Role::common_noun};
  if (is_listed("function", word)) return {span, "", Word::Role::other};
  std::size_t cut = text::character_at(word, 0).end;
  const auto is_cut = [&] {
    const std::string_view stem = word.substr(0, cut);
    const std::string_view tail = word.substr(cut);
    // One syllable is too little for a name, and these begin many more names than they end: 제주도, 홍길만.
    const bool is_doubtful = (cut == syllable && final_consonant(text::character_at(stem, 0).code) >= 0) ||
                             contains(std::array{"도", "만", "인", "일", "임", "란"}, tail);
    return text::is_noun_tail(tail) && agrees(stem, tail) &&
           (!is_doubtful || is_listed("common_nouns", stem) || is_listed("function", stem));
  };
  while (cut < word.size() && !is_cut()) cut = text::character_at(word, cut).end;
  const std::string_view stem = word.substr(0, cut);
  Word parsed{{span.start, span.start + cut}, word.substr(cut), Word::Role::noun};
  static const text::Pattern verbal_particle("(?:하|되|있|없|받|지|나|오|가지|만드)는$");
  const bool is_predicate = parsed.tail.empty()
                                ? predicate.matches(word)
                                : word.size() > 3 * syllable && stem.ends_with("하") && verbal_particle.matches(word);
  if (is_listed("common_nouns", stem)) parsed.role = Word::Role::common_noun;
  if (is_predicate || is_listed("function", stem) || is_listed("function", word) ||
      (stem.size() == syllable && parsed.role == Word::Role::noun))
    parsed.role = Word::Role::other;
  return parsed;
}

class Reader {
 public:
  explicit Reader(std::string_view sentence) : text_(sentence) {}

  std::vector<Thing> read() && {
    for (std::size_t at = 0; at < text_.size();) {
      const text::Character character = text::character_at(text_, at);
      if (const auto title = quoted_title(text_, at)) {
        close();
        const std::size_t closed = text::character_at(text_, title->end).end;
        at = end_of_word(closed);
        things_.push_back({.span = *title, .is_topic = marks_topic(Span{closed, at}.of(text_))});
      } else if (const auto quantity = quantity_thing(text_, at)) {
        close();
        if (quantity->kind != Thing::Kind::number || quantity->span.size() > 2) things_.push_back(*quantity);
        at = end_of_word(quantity->span.end);
      } else if (character.code == U'[' && text_.find(']', at) != std::string_view::npos) {
        at = text_.find(']', at);
      } else if (character.script == text::Script::none) {
        if (character.code != U' ') close();
        at = character.end;
      } else {
        take({at, end_of_word(at)});
        at = end_of_word(at);
      }
    }
    close();
    // A subject that is left out is the last one.
    if (std::ranges::none_of(things_, &Thing::is_topic) && !has_common_topic_)
      things_.insert(things_.begin(), {{}, Thing::Kind::pronoun, {}, true});
    return std::move(things_);
  }

 private:
  [[nodiscard]] std::size_t end_of_word(std::size_t at) const {
    while (text::character_at(text_, at).script != text::Script::none) at = text::word_end(text_, at);
    return at;
  }

  /// True for the first topic or subject particle only.
  [[nodiscard]] bool marks_topic(std::string_view tail) const {
    return contains(std::array{"은", "는", "이", "가", "께서"}, tail) &&
           std::ranges::none_of(things_, &Thing::is_topic) && !has_common_topic_;
  }

  void take(Span span) {
    if (is_listed("subject_pronoun", span.of(text_))) {
      close();
      things_.push_back({span, Thing::Kind::pronoun, {}, marks_topic("는")});
      return;
    }
    const Word word = parse_word(text_, span);
    if (word.role != Word::Role::noun) {
      const bool follows_name = !phrase_.empty() && word.role == Word::Role::common_noun;
      close(follows_name ? word.tail : "");
      // 세종 대왕 is also written as one word.
      if (follows_name)
        things_.back().aliases.push_back(std::string(things_.back().span.of(text_)).append(word.stem.of(text_)));
      has_common_topic_ =
          has_common_topic_ || (word.role == Word::Role::common_noun && !things_.empty() && marks_topic(word.tail));
      return;
    }
    phrase_.push_back(word);
    if (!word.tail.empty()) close(word.tail);
  }

  void close(std::string_view tail = "") {
    if (phrase_.empty()) return;
    Thing thing{.span = {phrase_.front().stem.start, phrase_.back().stem.end}, .is_topic = marks_topic(tail)};
    if (phrase_.size() > 1) {
      std::string& unspaced = thing.aliases.emplace_back(thing.span.of(text_));
      std::erase(unspaced, ' ');
    }
    things_.push_back(std::move(thing));
    phrase_.clear();
  }

  std::string_view text_;
  std::vector<Word> phrase_;
  std::vector<Thing> things_;
  bool has_common_topic_ = false;
};

}  // namespace

std::vector<Thing> korean_things(std::string_view sentence) { return Reader(sentence).read(); }

}  // namespace evigate::entities
