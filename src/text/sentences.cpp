#include "text/sentences.hpp"

#include <algorithm>
#include <string>

#include "evigate/core/names.hpp"
#include "text/lexicon.hpp"
#include "text/unicode.hpp"

namespace evigate::text {
namespace {

bool is_stop(char32_t code) { return std::u32string_view(U".!?。！？…").find(code) != std::u32string_view::npos; }
bool is_closer(char32_t code) { return std::u32string_view(U"\"')]”’»」』").find(code) != std::u32string_view::npos; }

std::size_t skip_spaces(std::string_view text, std::size_t offset) {
  for (Character next = character_at(text, offset); is_space(next.code); next = character_at(text, offset)) {
    offset = next.end;
  }
  return offset;
}

std::string_view word_at(std::string_view text, std::size_t offset) {
  return text.substr(offset, word_end(text, offset) - offset);
}

/// The letters, digits and inner dots before a full stop: "U.S", "e.g", "2031".
std::string_view token_before(std::string_view text, std::size_t dot) {
  std::size_t start = dot;
  const auto belongs = [](char c) {
    return c == '.' || is_digit(c) || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z');
  };
  while (start > 0 && dot - start < 16 && belongs(text[start - 1])) --start;
  return text.substr(start, dot - start);
}

bool full_stop_ends_sentence(std::string_view text, std::size_t sentence_start, std::size_t dot, std::size_t next) {
  static const WordSet titles = lexicon_words("title_abbreviation");
  static const WordSet before_numbers = lexicon_words("number_abbreviation");
  static const WordSet abbreviations = lexicon_words("abbreviation");
  static const WordSet function_words = lexicon_words("function");
  const std::string_view written = token_before(text, dot);
  const std::string token = ascii_lower(written);
  const Character following = character_at(text, next);
  if (token.empty()) return true;
  if (titles.contains(token)) return false;
  if (std::ranges::all_of(token, is_digit)) {
    const bool numbers_a_list = token.size() <= 2 && skip_spaces(text, sentence_start) + token.size() == dot;
    // "2031. 3. 2. 시행" is one date.
    const std::string_view earlier = text.substr(0, dot - token.size());
    const bool in_date = token.size() <= 2 && earlier.size() > 2 && earlier.ends_with(". ") &&
                         is_digit(earlier[earlier.size() - 3]) && !is_upper(following.code);
    const std::size_t after_next = word_end(text, next);
    const bool opens_date = token.size() == 4 && following.script == Script::digit && after_next - next <= 2 &&
                            text.substr(after_next).starts_with('.');
    return !numbers_a_list && !in_date && !opens_date;
  }
  if (before_numbers.contains(token) && following.script == Script::digit) return false;
  const bool is_initial = token.size() == 1 && is_upper(static_cast<unsigned char>(written[0]));
  const bool is_dotted = token.size() > 2 && token[token.size() - 2] == '.' && !is_digit(token.back());
  if (!is_initial && !is_dotted && !abbreviations.contains(token)) return true;
  if (!is_upper(following.code)) return false;
  const std::string_view next_word = word_at(text, next);
  if (token.ends_with("a.m") || token.ends_with("p.m") || token == "etc") {
    const bool names_zone = next_word.size() > 1 && is_upper(static_cast<unsigned char>(next_word[1]));
    return !names_zone && !next_word.ends_with("day");
  }
  return function_words.contains(ascii_lower(next_word)) && !text.substr(next + next_word.size()).starts_with('.');
}

/// Where the sentence ends if the stop at `offset` ends it, else 0.
std::size_t end_at_stop(std::string_view text, std::size_t sentence_start, std::size_t offset) {
  const Character stop = character_at(text, offset);
  std::size_t end = stop.end;
  bool quoted = false;
  for (Character next = character_at(text, end); is_stop(next.code) || is_closer(next.code);
       next = character_at(text, end)) {
    if (is_stop(next.code) && !quoted) return 0;  // The last stop of a run decides.
    quoted = true;
    end = next.end;
  }
  const std::size_t next = skip_spaces(text, end);
  const Character following = character_at(text, next);
  if (stop.code > 0x3000) return end;
  if (next == end && next < text.size()) {
    // Scraped text often loses the space: "grew.The".
    const Character before = character_before(text, offset);
    const bool glued = is_lower(before.code) && token_before(text, offset).size() > 2 && is_upper(following.code) &&
                       is_lower(character_at(text, following.end).code);
    const bool korean = !quoted && before.script == Script::hangul && following.script == Script::hangul;
    if (!glued && !korean) return 0;
  }
  const bool trails_off = stop.code == U'…' || character_before(text, offset).code == U'.';
  if (is_lower(following.code) && (quoted || trails_off || stop.code != U'.')) return 0;
  return stop.code != U'.' || full_stop_ends_sentence(text, sentence_start, offset, next) ? end : 0;
}

bool korean_word_ends_sentence(std::string_view text, Span word) {
  static const WordSet endings = lexicon_words("sentence_endings");
  static const WordSet continuers = lexicon_words("sentence_continuers");
  constexpr std::size_t ending_bytes = 6;
  if (word.size() < ending_bytes || !endings.contains(text.substr(word.end - ending_bytes, ending_bytes))) return false;
  const std::size_t next = skip_spaces(text, word.end);
  return next > word.end && character_at(text, next).script != Script::none &&
         !continuers.contains(word_at(text, next));
}

bool line_was_wrapped(std::string_view text, std::size_t newline) {
  const std::size_t next = text.find_first_not_of(" \t", newline + 1);
  const std::size_t last = newline == 0 ? std::string_view::npos : text.find_last_not_of(" \t\r", newline - 1);
  if (next == std::string_view::npos || last == std::string_view::npos) return false;
  return is_lower(character_at(text, next).code) &&
         std::string_view("\n.:;!?").find(text[last]) == std::string_view::npos;
}

}  // namespace

std::vector<Span> split_sentences(std::string_view text) {
  std::vector<Span> sentences;
  std::size_t start = 0;
  const auto close_at = [&](std::size_t end) {
    const Span sentence = trimmed(text, {start, end});
    if (!sentence.empty()) sentences.push_back(sentence);
    start = end;
  };
  for (std::size_t offset = 0; offset < text.size();) {
    const Character character = character_at(text, offset);
    std::size_t next = word_end(text, offset);
    if (character.code == U'\n') {
      if (!line_was_wrapped(text, offset)) close_at(next);
    } else if (is_stop(character.code)) {
      if (const std::size_t end = end_at_stop(text, start, offset); end != 0) close_at(next = end);
    } else if (character.script == Script::hangul && korean_word_ends_sentence(text, {offset, next})) {
      close_at(next);
    }
    offset = next;
  }
  close_at(text.size());
  return sentences;
}

std::vector<Span> split_to_fit(std::string_view text, Span span, std::size_t max_bytes) {
  std::vector<Span> pieces;
  while (span.size() > max_bytes) {
    // Even pieces leave no scrap at the end.
    const std::size_t piece_count = (span.size() + max_bytes - 1) / max_bytes;
    const std::size_t limit = std::min(max_bytes, (span.size() / piece_count) + (max_bytes / 5));
    const std::string_view head = clipped(span.of(text), limit);
    std::size_t cut = head.size();
    for (const std::string_view pause : {"; ", ", ", " "}) {
      if (const std::size_t at = head.rfind(pause); at != std::string_view::npos && at > limit / 2) {
        cut = at + pause.size();
        break;
      }
    }
    pieces.push_back(trimmed(text, {span.start, span.start + cut}));
    span.start += cut;
  }
  pieces.push_back(trimmed(text, span));
  return pieces;
}

}  // namespace evigate::text
