#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "evigate/core/span.hpp"
#include "text/quantities.hpp"

namespace evigate::text {

/// A hash of a stem or of a quantity's value.
using Key = std::uint64_t;

/// A word or quantity, reduced so that its inflections and spellings compare equal.
struct Term {
  enum class Kind : std::uint8_t { function, negation, word, name, quantity };

  Span span{};
  Kind kind = Kind::word;
  Key key = 0;
  Key other_key = 0;  ///< Another reading, or 0: "Wi-Fi" as one word, "2 hours" as an amount of time.
  Key topic = 0;      ///< Shared by related words, or 0.
  std::optional<Quantity> quantity{};

  [[nodiscard]] bool is_content() const { return kind >= Kind::word; }
};

using Terms = std::vector<Term>;

std::string english_stem(std::string_view word);

Terms terms_of(std::string_view text);

/// Every key under which a source's term should be found.
std::vector<Key> offered_keys(const Term& term);

/// Whether a source's term says what a claim's term does.
bool bears_out(const Term& known, const Term& claimed);
bool any_bears_out(const Terms& known, const Term& claimed);

bool has_negation(const Terms& terms);

/// The key of two words written as one.
Key joined_key(std::string_view first, std::string_view second);
inline Key pair_key(Key first, Key second) { return (first * 0x9E3779B97F4A7C15ULL) ^ second; }

}  // namespace evigate::text
