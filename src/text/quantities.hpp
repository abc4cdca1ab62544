#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "evigate/core/span.hpp"

namespace evigate::text {

/// A number, date or time of day, however it was spelt.
struct Quantity {
  enum class Kind : std::uint8_t { number, date, time };

  Span span{};
  Kind kind = Kind::number;
  /// A number as written, scaled; a date as yyyymmdd with absent parts zero; minutes after midnight.
  double value = 0;
  std::string_view dimension{};  ///< Such as `time` or `money:usd`. Empty without a unit.
  double unit_size = 1;
  bool approximate = false;  ///< A bound or a guess: "over 40".

  [[nodiscard]] double amount() const { return value * unit_size; }
};

/// The quantity that starts exactly at `offset`, which must be the start of a word or symbol.
std::optional<Quantity> quantity_at(std::string_view text, std::size_t offset);

/// Whether a source that gives `known` bears out `claimed`: a full date bears out its year.
bool bears_out(const Quantity& known, const Quantity& claimed);

inline bool are_equal(const Quantity& a, const Quantity& b) { return bears_out(a, b) && bears_out(b, a); }
inline bool are_compatible(const Quantity& a, const Quantity& b) { return bears_out(a, b) || bears_out(b, a); }

}  // namespace evigate::text
