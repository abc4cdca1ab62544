#include "model/word_pieces.hpp"

#include <unicode/uchar.h>

#include <fstream>
#include <string>
#include <utility>

#include "text/unicode.hpp"

namespace evigate::model {
namespace {

bool stands_alone(const text::Character& character) {
  const auto code = static_cast<UChar32>(character.code);
  if (code < 0x80) return character.script == text::Script::none;
  return u_ispunct(code) != 0 || u_hasBinaryProperty(code, UCHAR_UNIFIED_IDEOGRAPH) != 0;
}

}  // namespace

WordPieces::WordPieces(const std::filesystem::path& vocabulary) {
  std::ifstream file(vocabulary);
  std::int32_t id = 0;
  for (std::string line; std::getline(file, line);) ids_[std::string(trimmed(line))] = id++;
}

std::vector<std::int32_t> WordPieces::split(std::string_view word) const {
  constexpr std::size_t longest_word = 100;
  std::vector<std::int32_t> ids;
  if (CodePointIndex(word)(word.size()) > longest_word) return {id_of("[UNK]")};
  while (!word.empty()) {
    std::string piece = std::string(ids.empty() ? "" : "##").append(word);
    std::size_t size = word.size();
    for (; size > 0 && !ids_.contains(piece); --size) piece.pop_back();
    if (size == 0) return {id_of("[UNK]")};
    ids.push_back(id_of(piece));
    word.remove_prefix(size);
  }
  return ids;
}

std::vector<WordPieces::Word> WordPieces::encode(std::string_view text) const {
  std::vector<Word> words;
  std::string word;
  Span span;
  const auto close = [&] {
    if (!word.empty()) words.push_back({span, split(word)});
    word.clear();
  };
  for (std::size_t at = 0; at < text.size();) {
    const text::Character character = text::character_at(text, at);
    const Span place{std::exchange(at, character.end), character.end};
    const bool is_invisible =
        (U_GET_GC_MASK(static_cast<UChar32>(character.code)) & (U_GC_CC_MASK | U_GC_CF_MASK)) != 0;
    if (text::is_space(character.code)) close();
    if (text::is_space(character.code) || is_invisible) continue;
    if (stands_alone(character)) close();
    span = {word.empty() ? place.start : span.start, place.end};
    word += place.of(text);
    if (stands_alone(character)) close();
  }
  close();
  return words;
}

}  // namespace evigate::model
