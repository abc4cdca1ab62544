#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "entities/sentence.hpp"
#include "evigate/core/names.hpp"
#include "text/lexicon.hpp"
#include "text/quantities.hpp"
#include "text/unicode.hpp"

namespace evigate::entities {
namespace {

using Spellings = std::vector<std::string>;

constexpr std::size_t most_aliases = 11;

std::string replaced(std::string text, const RE2& pattern, std::string_view with) {
  RE2::GlobalReplace(&text, pattern, with);
  return text;
}

char ascii_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

Spellings date_spellings(std::string_view text) {
  const auto date = text::quantity_at(text, 0);
  if (!date || date->kind != text::Quantity::Kind::date) return {};
  const auto digits = static_cast<std::size_t>(date->value);
  const std::size_t year = digits / 10000;
  const std::size_t month = digits / 100 % 100;
  const std::size_t day = digits % 100;
  if (month == 0 || year == 0) return {};
  std::string name(text::split_fields(text::lexicon_lines("months").at(month - 1)).at(1));
  name[0] = ascii_upper(name[0]);
  if (day == 0) return {fmt::format("{} {}", name, year), fmt::format("{}년 {}월", year, month)};
  return {fmt::format("{} {} {}", day, name, year), fmt::format("{} {}, {}", name, day, year),
          fmt::format("{}-{:02}-{:02}", year, month, day), fmt::format("{}년 {}월 {}일", year, month, day)};
}

/// As an editor would capitalise a title, or with every word capitalised.
std::string title_case(std::string_view text, bool every_word) {
  static const text::WordSet small_words = text::lexicon_words("small_words");
  static const RE2 numeral("[IVX][ivx]{1,4}");
  std::string title;
  for (std::size_t at = 0; at < text.size(); at = text::word_end(text, at)) {
    std::string word(Span{at, text::word_end(text, at)}.of(text));
    const std::string lower = ascii_lower(word);
    const bool follows_digit = at > 0 && text::is_digit(text[at - 1]);
    if (RE2::FullMatch(word, numeral) || word.size() > 1) {
      if (RE2::FullMatch(word, numeral) && word != "Xi" && word != "Vi")
        std::ranges::transform(word, word.begin(), ascii_upper);
      if (word.ends_with("'S") || word.ends_with("'T")) word.back() = ascii_lower(word.back());
    }
    word[0] = ascii_upper(word[0]);
    title += follows_digit || (!every_word && at > 0 && small_words.contains(lower)) ? lower : word;
  }
  return title;
}

const Spellings& listed_aliases(std::string_view name) {
  static const auto lists = [] {
    text::WordMap<Spellings> all;
    for (const std::string_view line : text::lexicon_lines("aliases")) {
      Spellings names;
      for (const std::string_view field : text::split_fields(line))
        std::ranges::replace(names.emplace_back(field), '_', ' ');
      for (const std::string& each : names) all[each] = names;
    }
    return all;
  }();
  static const Spellings none;
  const auto found = lists.find(name);
  return found == lists.end() ? none : found->second;
}

Spellings name_spellings(const std::string& name, bool is_person) {
  static const RE2 article(R"(^(?:[Tt]he|An?) (\S+ |\p{Lu}\S{3,}$))");
  static const RE2 qualifier(R"( *\([^)]*\)?$)");
  static const RE2 middle_names(R"(^(\p{Lu}\p{Ll}+) (?:\p{Lu}\p{Ll}*\.? )+(\p{Lu}\p{Ll}{2,})$)");
  static const RE2 straight("'");
  static const RE2 curly("’");
  static const RE2 hyphen("-");
  static const RE2 dash("–");
  static const RE2 spaced_initials(R"((\p{Lu}\.) )");
  const std::string plain = replaced(replaced(name, qualifier, ""), article, "\\1");
  Spellings spellings = listed_aliases(plain);
  std::string sentence_case = ascii_lower(plain);
  if (!plain.empty()) sentence_case[0] = plain[0];
  for (std::string spelling :
       {plain, title_case(plain, false), title_case(plain, true), replaced(plain, curly, "'"),
        replaced(plain, straight, "’"), replaced(plain, dash, "-"), replaced(plain, hyphen, "–"),
        replaced(plain, hyphen, " "), text::composed(plain), replaced(plain, spaced_initials, "\\1"),
        is_person ? replaced(plain, middle_names, "\\1 \\2") : plain, sentence_case,
        title_case(ascii_lower(plain), false)}) {
    spellings.push_back(std::move(spelling));
  }
  // In lower case one word is often another word: Turkey.
  if (contains(plain, ' ')) spellings.push_back(ascii_lower(plain));
  return spellings;
}

Spellings number_spellings(const std::string& written) {
  static const RE2 figure(R"((\d[\d,.]*\d|\d))");
  static const RE2 comma(",");
  std::string digits;
  if (!RE2::PartialMatch(written, figure, &digits) || digits.size() < 3) return {};
  std::string grouped = replaced(digits, comma, "");
  const std::string bare = grouped;
  for (std::size_t end = std::min(grouped.find('.'), grouped.size()); end > 3; end -= 3) grouped.insert(end - 3, ",");
  return {bare, grouped};
}

}  // namespace

bool is_demonym(std::string_view name) {
  static const RE2 ending("(?:an|ish|ese|ch|ek|ic|iss|[aqln]i)$");
  const Spellings& names = listed_aliases(name);
  return !names.empty() && names.back() == name && RE2::PartialMatch(name, ending);
}

Entity entity_of(std::string_view text, const Thing& thing) {
  Entity entity{std::string(text)};
  Spellings spellings = thing.aliases;
  const Spellings dates = date_spellings(text);
  Spellings more = dates;
  if (thing.kind == Thing::Kind::number) more = number_spellings(entity.text);
  if (thing.kind <= Thing::Kind::person && dates.empty())
    more = name_spellings(entity.text, thing.kind == Thing::Kind::person);
  spellings.insert(spellings.end(), more.begin(), more.end());
  for (std::string& spelling : spellings) {
    const bool is_new = spelling != text && !trimmed(spelling).empty() && !contains(entity.aliases, spelling);
    if (is_new && entity.aliases.size() < most_aliases) entity.aliases.push_back(std::move(spelling));
  }
  return entity;
}

}  // namespace evigate::entities
