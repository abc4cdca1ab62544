#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace evigate::text {

enum class Script : std::uint8_t { none, digit, letter, hangul, ideograph };

struct Character {
  char32_t code = 0;
  std::size_t end = 0;  ///< The offset of the next character.
  Script script = Script::none;
};

/// The character at `offset`; code 0 at the end of the text.
Character character_at(std::string_view text, std::size_t offset);
Character character_before(std::string_view text, std::size_t offset);

bool is_upper(char32_t code);
bool is_lower(char32_t code);
bool is_space(char32_t code);
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool has_letters_or_digits(std::string_view text);

bool is_utf8(std::string_view text);

/// NFC.
std::string composed(std::string_view text);

/// NFKC with case folded and plain apostrophes, for comparing words.
std::string folded(std::string_view text);

/// Where the run of one script that starts at `offset` ends. Apostrophes join letters.
std::size_t word_end(std::string_view text, std::size_t offset);

}  // namespace evigate::text
