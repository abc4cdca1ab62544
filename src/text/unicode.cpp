#include "text/unicode.hpp"

#include <simdjson.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utf8.h>

#include <algorithm>

#include "evigate/core/names.hpp"
#include "evigate/core/span.hpp"

namespace evigate::text {
namespace {

Script script_of(UChar32 code) {
  if (code < 0x80) {
    if (code >= '0' && code <= '9') return Script::digit;
    return u_isalpha(code) != 0 ? Script::letter : Script::none;
  }
  if ((U_GET_GC_MASK(code) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) == 0) return Script::none;
  if (u_hasBinaryProperty(code, UCHAR_VARIATION_SELECTOR) != 0) return Script::none;
  UErrorCode status = U_ZERO_ERROR;
  switch (uscript_getScript(code, &status)) {
    case USCRIPT_HANGUL:
      return Script::hangul;
    case USCRIPT_HAN:
    case USCRIPT_HIRAGANA:
    case USCRIPT_KATAKANA:
      return Script::ideograph;
    default:
      return Script::letter;
  }
}

}  // namespace

Character character_at(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return {0, text.size(), Script::none};
  UChar32 code = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
  U8_NEXT_OR_FFFD(text, offset, text.size(), code);  // NOLINT: ICU's macro
#pragma GCC diagnostic pop
  return {static_cast<char32_t>(code), offset, script_of(code)};
}

Character character_before(std::string_view text, std::size_t offset) {
  if (offset == 0) return {};
  --offset;
  while (offset > 0 && is_continuation_byte(text[offset])) --offset;
  return character_at(text, offset);
}

bool is_upper(char32_t code) { return u_isupper(static_cast<UChar32>(code)) != 0; }
bool is_lower(char32_t code) { return u_islower(static_cast<UChar32>(code)) != 0; }
bool is_space(char32_t code) { return u_isUWhiteSpace(static_cast<UChar32>(code)) != 0; }

bool has_letters_or_digits(std::string_view text) {
  for (std::size_t offset = 0; offset < text.size();) {
    const Character character = character_at(text, offset);
    if (character.script != Script::none) return true;
    offset = character.end;
  }
  return false;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

std::string composed(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  std::string normal;
  icu::StringByteSink<std::string> sink(&normal);
  icu::Normalizer2::getNFCInstance(status)->normalizeUTF8(0, text, sink, nullptr, status);
  return normal;
}

std::string folded(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; })) {
    return ascii_lower(text);
  }
  UErrorCode status = U_ZERO_ERROR;
  std::string normal;
  icu::StringByteSink<std::string> sink(&normal);
  icu::Normalizer2::getNFKCCasefoldInstance(status)->normalizeUTF8(0, text, sink, nullptr, status);
  constexpr std::string_view curly = "’";
  std::string plain;
  for (std::size_t i = 0; i < normal.size(); ++i) {
    const bool is_curly = std::string_view(normal).substr(i).starts_with(curly);
    plain += is_curly ? '\'' : normal[i];
    if (is_curly) i += curly.size() - 1;
  }
  return plain;
}

std::size_t word_end(std::string_view text, std::size_t offset) {
  const Character first = character_at(text, offset);
  if (first.script == Script::none || first.script == Script::ideograph) return first.end;
  std::size_t end = first.end;
  for (;;) {
    const Character next = character_at(text, end);
    const bool joins = first.script == Script::letter && (next.code == U'\'' || next.code == U'’') &&
                       character_at(text, next.end).script == Script::letter;
    if (next.script != first.script && !joins) return end;
    end = next.end;
  }
}

}  // namespace evigate::text
