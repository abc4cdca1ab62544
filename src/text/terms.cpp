#include "text/terms.hpp"

#include <fmt/core.h>
#include <libstemmer.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <new>
#include <string>
#include <unordered_map>

#include "text/lexicon.hpp"
#include "text/unicode.hpp"

namespace evigate::text {
namespace {

constexpr std::size_t syllable_bytes = 3;

/// FNV-1a: the same on every platform, since fitted weights depend on the order that keys give.
Key hash(std::string_view text) {
  Key key = 0xCBF29CE484222325ULL;
  for (const char c : text) key = (key ^ static_cast<unsigned char>(c)) * 0x100000001B3ULL;
  return key;
}

Key english_key(std::string_view word) { return hash(english_stem(word)); }

bool strip_suffix(std::string_view& word, const WordSet& suffixes) {
  for (std::size_t size = 4 * syllable_bytes; size > 0; size -= syllable_bytes) {
    if (size < word.size() && suffixes.contains(word.substr(word.size() - size))) {
      word.remove_suffix(size);
      return true;
    }
  }
  return false;
}

/// 열린(다) and 열립(니다) share 열리: the final consonant belongs to the ending.
std::string without_inflecting_consonant(std::string_view stem) {
  constexpr char32_t first_syllable = 0xAC00;
  constexpr char32_t last_syllable = 0xD7A3;
  const char32_t last = character_before(stem, stem.size()).code;
  const char32_t consonant = (last - first_syllable) % 28;
  if (last < first_syllable || last > last_syllable || (consonant != 4 && consonant != 17 && consonant != 20))
    return std::string(stem);
  std::string open(stem.substr(0, stem.size() - syllable_bytes));
  return icu::UnicodeString(static_cast<UChar32>(last - consonant)).toUTF8String(open);
}

Key korean_key(std::string_view word) {
  static const WordSet particles = lexicon_words("particles");
  static const WordSet endings = lexicon_words("verb_endings");
  static const WordSet light_verbs = lexicon_words("light_verbs");
  for (std::size_t at = 2 * syllable_bytes; at < word.size(); at += syllable_bytes) {
    if (light_verbs.contains(word.substr(at, syllable_bytes)) ||
        light_verbs.contains(word.substr(at, 2 * syllable_bytes))) {
      return hash(word.substr(0, at));
    }
  }
  // A two-syllable noun may end like a particle (한도, 휴가), so its bare form stays whole.
  if (word.size() > 2 * syllable_bytes && strip_suffix(word, particles)) return hash(word);
  if (word.size() > 2 * syllable_bytes && strip_suffix(word, endings)) {
    return hash(without_inflecting_consonant(word));
  }
  return hash(word);
}

/// For a two-syllable word, the reading in which its second syllable is a particle: 물을.
Key short_korean_key(std::string_view word) {
  static const WordSet particles = lexicon_words("particles");
  return word.size() == 2 * syllable_bytes && strip_suffix(word, particles) ? hash(word) : 0;
}

Key word_key(std::string_view word) {
  return character_at(word, 0).script == Script::hangul ? korean_key(word) : english_key(word);
}

Key topic_of(Key key) {
  static const auto topics = [] {
    std::unordered_map<Key, Key> by_key;
    for (const std::string_view line : lexicon_lines("related")) {
      for (const std::string_view word : split_fields(line)) by_key.emplace(word_key(word), hash(line));
    }
    return by_key;
  }();
  const auto found = topics.find(key);
  return found == topics.end() ? 0 : found->second;
}

Key value_key(std::string_view kind, double value) { return hash(fmt::format("{}#{:.10g}", kind, value)); }

Term quantity_term(const Quantity& quantity) {
  Term term{.span = quantity.span, .kind = Term::Kind::quantity, .quantity = quantity};
  switch (quantity.kind) {
    case Quantity::Kind::date:
      term.key = value_key("date", quantity.value);
      break;
    case Quantity::Kind::time:
      term.key = value_key("clock", quantity.value);
      term.topic = topic_of(word_key("hours"));
      break;
    case Quantity::Kind::number:
      term.key = value_key("", quantity.value);
      if (!quantity.dimension.empty()) {
        term.other_key = value_key(quantity.dimension, quantity.amount());
        term.topic = hash(quantity.dimension);
      }
      break;
  }
  return term;
}

Term::Kind kind_of(std::string_view word, bool capitalised, bool opens_sentence) {
  static const WordSet function_words = lexicon_words("function");
  static const WordSet negations = lexicon_words("negation");
  static const WordSet negation_infixes = lexicon_words("negation_infix");
  if (negations.contains(word)) return Term::Kind::negation;
  if (function_words.contains(word)) return Term::Kind::function;
  if (character_at(word, 0).script == Script::hangul &&
      std::ranges::any_of(negation_infixes,
                          [&](const std::string& infix) { return word.find(infix) != std::string_view::npos; })) {
    return Term::Kind::negation;
  }
  return capitalised && !opens_sentence ? Term::Kind::name : Term::Kind::word;
}

Term word_term(std::string_view text, Span span, const Term* previous) {
  const Character first = character_at(text, span.start);
  const std::string word = folded(span.of(text));
  const std::string_view gap = previous == nullptr ? "." : Span{previous->span.end, span.start}.of(text);
  const bool opens_sentence = gap.find_first_of(".:!?\"\n") != std::string_view::npos;
  Term term{.span = span, .kind = kind_of(word, is_upper(first.code), opens_sentence), .key = word_key(word)};
  if (first.script == Script::hangul) {
    term.other_key = short_korean_key(word);
    // What follows a figure or a Latin word without a space is its particle: "200GB입니다".
    if (gap.empty() && term.kind == Term::Kind::word && korean_key("명사" + word) == hash("명사")) {
      term.kind = Term::Kind::function;
    }
  }
  term.topic = topic_of(term.key);
  return term;
}

}  // namespace

std::string english_stem(std::string_view word) {
  thread_local const std::unique_ptr<sb_stemmer, decltype(&sb_stemmer_delete)> stemmer(
      sb_stemmer_new("english", "UTF_8"), &sb_stemmer_delete);
  const sb_symbol* stem =
      sb_stemmer_stem(stemmer.get(), reinterpret_cast<const sb_symbol*>(word.data()), static_cast<int>(word.size()));
  if (stem == nullptr) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(stem), static_cast<std::size_t>(sb_stemmer_length(stemmer.get()))};
}

Terms terms_of(std::string_view text) {
  Terms terms;
  for (std::size_t offset = 0; offset < text.size();) {
    const Character character = character_at(text, offset);
    if (const auto quantity = is_space(character.code) ? std::nullopt : quantity_at(text, offset)) {
      terms.push_back(quantity_term(*quantity));
      offset = quantity->span.end;
      continue;
    }
    const Span span{offset, word_end(text, offset)};
    offset = span.end;
    if (character.script == Script::none) continue;
    Term* previous = terms.empty() ? nullptr : &terms.back();
    Term term = word_term(text, span, previous);
    if (previous != nullptr && !previous->quantity && Span{previous->span.end, span.start}.of(text) == "-") {
      previous->other_key = term.other_key = joined_key(previous->span.of(text), span.of(text));
    }
    terms.push_back(term);
  }
  return terms;
}

std::vector<Key> offered_keys(const Term& term) {
  std::vector<Key> keys{term.key};
  if (term.other_key != 0) keys.push_back(term.other_key);
  if (term.topic != 0) keys.push_back(term.topic);
  if (!term.quantity) return keys;
  const double value = term.quantity->value;
  if (term.quantity->kind == Quantity::Kind::date) {
    const double day = std::fmod(value, 100);
    const double month_and_day = std::fmod(value, 10000);
    keys.insert(keys.end(), {value_key("date", value - day), value_key("date", month_and_day),
                             value_key("", std::floor(value / 10000)), value_key("", day),
                             value_key("", std::floor(month_and_day / 100))});
  } else if (term.quantity->kind == Quantity::Kind::time) {
    keys.push_back(value_key("", std::fmod(value, 720) / 60));
  }
  return keys;
}

bool bears_out(const Term& known, const Term& claimed) {
  if (known.quantity && claimed.quantity) return bears_out(*known.quantity, *claimed.quantity);
  const auto offers = [&](Key key) { return key != 0 && (known.key == key || known.other_key == key); };
  return offers(claimed.key) || offers(claimed.other_key);
}

bool any_bears_out(const Terms& known, const Term& claimed) {
  return std::ranges::any_of(known, [&](const Term& term) { return bears_out(term, claimed); });
}

bool has_negation(const Terms& terms) {
  return std::ranges::any_of(terms, [](const Term& term) { return term.kind == Term::Kind::negation; });
}

Key joined_key(std::string_view first, std::string_view second) { return word_key(folded(first) + folded(second)); }

}  // namespace evigate::text
