#include "text/word_edges.hpp"

#include "text/lexicon.hpp"
#include "text/unicode.hpp"

namespace evigate::text {
namespace {

constexpr std::size_t syllable_bytes = 3;
constexpr std::size_t max_tail_bytes = 7 * syllable_bytes;

/// Numbers and Latin letters run on into each other: "B52".
bool join(Script left, Script right) {
  const auto is_latin = [](Script script) { return script == Script::letter || script == Script::digit; };
  return (is_latin(left) && is_latin(right)) || (left == Script::hangul && right == Script::hangul);
}

bool is_particles(std::string_view tail, std::size_t most) {
  static const WordSet particles = [] {
    WordSet all = lexicon_words("particles");
    all.merge(lexicon_words("noun_tails"));
    return all;
  }();
  if (tail.empty()) return true;
  for (std::size_t size = syllable_bytes; most > 0 && size <= tail.size(); size += syllable_bytes) {
    if (particles.contains(tail.substr(0, size)) && is_particles(tail.substr(size), most - 1)) return true;
  }
  return false;
}

}  // namespace

bool is_noun_tail(std::string_view tail) { return tail.size() <= max_tail_bytes && is_particles(tail, 2); }

bool is_whole_word(std::string_view text, Span span) {
  // Damaged text may hold any number of continuation bytes.
  const std::size_t from = span.start - std::min<std::size_t>(span.start, 4);
  const std::string_view near = text.substr(from, span.end - from + max_tail_bytes + syllable_bytes);
  span = {span.start - from, span.end - from};
  if (join(character_before(near, span.start).script, character_at(near, span.start).script)) return false;
  const Script next = character_at(near, span.end).script;
  if (!join(character_before(near, span.end).script, next)) return true;
  return next == Script::hangul && is_noun_tail(Span{span.end, word_end(near, span.end)}.of(near));
}

}  // namespace evigate::text
