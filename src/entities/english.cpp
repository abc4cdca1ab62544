#include <algorithm>

#include "entities/sentence.hpp"
#include "evigate/core/names.hpp"
#include "text/lexicon.hpp"
#include "text/unicode.hpp"
#include "text/word_edges.hpp"

namespace evigate::entities {
namespace {

using Kind = Thing::Kind;

class Reader {
 public:
  Reader(std::string_view sentence, const std::vector<model::Mention>* mentions)
      : text_(sentence), mentions_(mentions) {}

  std::vector<Thing> read() && {
    static const text::WordSet pronouns = text::lexicon_words("subject_pronoun");
    static const text::Pattern label(R"(^\W*(?:final )?answer:)");
    for (std::size_t at = label.find(text_).value_or(Span{}).end; at < text_.size();) {
      const Span word = word_at(at);
      const bool is_word = text::character_at(text_, at).script != text::Script::none;
      const auto quantity = quantity_thing(text_, at);
      if (const auto title = quoted_title(text_, at)) {
        things_.push_back({*title});
        at = text::character_at(text_, title->end).end;
        at = std::min(text_.find(' ', at), text_.size());
        continue;
      }
      if (quantity && (quantity->kind == Kind::date || mention_at(at) == nullptr)) {
        // A small number stands near almost any name.
        if (quantity->kind != Kind::number || quantity->span.size() > 2) things_.push_back(*quantity);
        at = quantity->span.end;
      } else if (is_word && starts_name(word)) {
        at = things_.emplace_back(name_from(word)).span.end;
      } else {
        if (things_.empty() && pronouns.contains(ascii_lower(word.of(text_)))) things_.push_back({word, Kind::pronoun});
        at = word.end;
      }
      has_begun_ = has_begun_ || (is_word && !text::is_digit(text_[word.start]));
    }
    return std::move(things_);
  }

 private:
  [[nodiscard]] Span word_at(std::size_t at) const { return {at, text::word_end(text_, at)}; }
  /// Letters and digits run on into each other, as in "R2D2".
  [[nodiscard]] std::size_t end_of_name_word(std::size_t start) const {
    std::size_t end = text::word_end(text_, start);
    while (!text::is_whole_word(text_.substr(start), {0, end - start})) end = text::word_end(text_, end);
    return end;
  }
  [[nodiscard]] bool is_capitalised(std::size_t at) const { return text::is_upper(text::character_at(text_, at).code); }

  [[nodiscard]] bool is_function_word(Span word) const {
    static const text::WordSet function_words = text::lexicon_words("function");
    return function_words.contains(ascii_lower(word.of(text_)));
  }

  [[nodiscard]] bool is_suffix(Span word) const {
    static const text::WordSet suffixes = text::lexicon_words("name_suffix");
    return suffixes.contains(word.of(text_));
  }

  [[nodiscard]] const model::Mention* mention_at(std::size_t at) const {
    if (mentions_ == nullptr) return nullptr;
    const auto found =
        std::ranges::upper_bound(*mentions_, at, {}, [](const model::Mention& mention) { return mention.span.end; });
    return found != mentions_->end() && found->span.start <= at ? &*found : nullptr;
  }

  /// A sentence's first word has a capital in any case, so there it takes more.
  [[nodiscard]] bool starts_name(Span word) const {
    const bool next_is_capitalised = text_.substr(word.end).starts_with(' ') && is_capitalised(word.end + 1);
    if (const model::Mention* mention = mention_at(word.start))
      return !is_function_word(word) || mention->span.end > word.end || (has_begun_ && is_capitalised(word.start));
    if (!is_capitalised(word.start) || text::character_before(text_, word.start).script != text::Script::none)
      return false;
    if (is_function_word(word)) return has_begun_ && next_is_capitalised && word.size() > 1;
    return has_begun_ || next_is_capitalised || mentions_ == nullptr;
  }

  /// Where the name's next word starts, or 0.
  [[nodiscard]] std::size_t continuation(Span last) const {
    static const text::Pattern link("^(?:[-–&/]| & | (?:" + text::lexicon_expression("name_link") + " ){0,2})");
    static const text::Pattern style("^,? (?:\\d+(?:st|nd|rd|th) )?" + text::lexicon_expression("name_style") + "\\b");
    if (const auto match = style.find(text_.substr(last.end))) {
      const std::size_t start = text_.rfind(' ', last.end + match->end - 1) + 1;
      if (is_capitalised(start)) return start;
    }
    const bool is_initial = last.size() == 1 && is_capitalised(last.start) && text_.substr(last.end).starts_with('.');
    const std::size_t from = last.end + (is_initial ? 1 : 0);
    const auto gap = link.find(text_.substr(from));
    if (!gap && !is_initial) return 0;
    const std::size_t next = from + gap.value_or(Span{}).end;
    // Bong Joon-ho
    const bool ends_given_name = text_.substr(from).starts_with('-') &&
                                 text::is_lower(text::character_at(text_, next).code) && word_at(next).size() <= 5 &&
                                 !is_suffix(word_at(next));
    if (ends_given_name) return next;
    if (!is_capitalised(next) || quantity_thing(text_, next)) return 0;
    // "Ann Lee of Acme" is two names, where "Anne of Cleves" is one.
    const model::Mention* before = mention_at(last.start);
    const model::Mention* after = mention_at(next);
    const bool are_two = next > from + 1 && before != nullptr && after != nullptr && before->type == "PER" &&
                         after->type != "PER" && after->type != "LOC";
    return are_two ? 0 : next;
  }

  [[nodiscard]] Thing name_from(Span word) const {
    static const text::Pattern possessive("['’]s?$");
    Thing name{word};
    for (;;) {
      const model::Mention* mention = mention_at(word.start);
      if (mention != nullptr && mention->type == "PER") name.kind = Kind::person;
      name.span.end = std::max(word.end, mention == nullptr ? 0 : mention->span.end);
      word.end = name.span.end;
      while (word.start < word.end && text::word_end(text_, word.start) < word.end)
        word.start = text::word_end(text_, word.start);
      word.end = name.span.end = std::max(word.end, end_of_name_word(word.start));
      const std::size_t next = possessive.matches(word.of(text_)) && name.kind == Kind::person ? 0 : continuation(word);
      if (next == 0) break;
      word = word_at(next);
    }
    if (const auto ending = possessive.find(name.span.of(text_)); ending && ending->start > 0)
      name.span.end = name.span.start + ending->start;
    while (name.span.size() > 1 && contains(std::string_view(" ,.(-\""), text_[name.span.end - 1])) --name.span.end;
    return name;
  }

  std::string_view text_;
  const std::vector<model::Mention>* mentions_;
  std::vector<Thing> things_;
  bool has_begun_ = false;
};

}  // namespace

std::vector<Thing> english_things(std::string_view sentence, const std::vector<model::Mention>* mentions) {
  std::vector<Thing> things = Reader(sentence, mentions).read();
  std::erase_if(things, [](const Thing& thing) { return thing.span.size() < 2; });
  // In "The French film Amélie", the first name only describes the subject.
  const auto describes = [&](const Thing& thing) {
    return thing.kind == Kind::name &&
           (is_demonym(thing.span.of(sentence)) || sentence.substr(thing.span.end).starts_with('-'));
  };
  const auto subject =
      std::ranges::find_if(things, [&](const Thing& thing) { return !thing.is_quantity() && !describes(thing); });
  if (subject != things.end()) things.erase(std::remove_if(things.begin(), subject, describes), subject);
  return things;
}

}  // namespace evigate::entities
