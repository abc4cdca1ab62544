#include "text/quantities.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "evigate/core/names.hpp"
#include "text/lexicon.hpp"
#include "text/unicode.hpp"

namespace evigate::text {
namespace {

struct Unit {
  std::string_view dimension;
  double size = 1;
};

WordMap<Unit> read_units(std::string_view section) {
  WordMap<Unit> units;
  for (const std::string_view line : lexicon_lines(section)) {
    const auto fields = split_fields(line);
    Unit unit{fields[0]};
    std::from_chars(fields[1].begin(), fields[1].end(), unit.size);
    for (std::size_t i = 2; i < fields.size(); ++i) units.emplace(fields[i], unit);
  }
  return units;
}

struct Vocabulary {
  WordMap<double> months = lexicon_values("months");
  WordMap<double> number_words = lexicon_values("number_words");
  WordMap<double> scales = lexicon_values("scales");
  WordMap<double> half_days = lexicon_values("half_days");
  WordMap<double> clock_words = lexicon_values("clock_words");
  WordMap<Unit> units = read_units("units");
  WordMap<Unit> unit_prefixes = read_units("unit_prefixes");
  WordSet approximation = lexicon_words("approximation");
  WordSet approximation_after = lexicon_words("approximation_after");
};

const Vocabulary& vocabulary() {
  static const Vocabulary words;
  return words;
}

/// A place in the text. Each `take` moves on only if it succeeds; copy the cursor to look ahead.
struct Cursor {
  std::string_view text;
  std::size_t at = 0;

  [[nodiscard]] Cursor after_space() const {
    const Character next = character_at(text, at);
    return next.code == U' ' || next.code == U'\u00A0' ? Cursor{text, next.end} : *this;
  }

  [[nodiscard]] bool at_digit() const { return at < text.size() && is_digit(text[at]); }

  bool take(std::string_view literal) {
    if (!text.substr(at).starts_with(literal)) return false;
    at += literal.size();
    return true;
  }

  std::optional<int> take_integer(std::size_t max_digits, int low, int high) {
    if (!at_digit()) return std::nullopt;
    const std::size_t end = word_end(text, at);
    if (end - at > max_digits) return std::nullopt;
    int value = 0;
    const std::string_view digits = text.substr(at, end - at);
    std::from_chars(digits.begin(), digits.end(), value);
    if (value < low || value > high) return std::nullopt;
    at = end;
    return value;
  }

  /// The longest entry here, after at most one space. Korean entries may run on into a particle.
  template <class Value>
  std::optional<Value> take_entry(const WordMap<Value>& entries) {
    constexpr std::size_t longest = 13;
    const std::size_t start = after_space().at;
    const std::string lower = ascii_lower(text.substr(start, longest));
    for (std::size_t size = lower.size(); size > 0; --size) {
      const std::size_t end = start + size;
      if (end < text.size() && (is_continuation_byte(text[end]) || splits_latin_word(end))) continue;
      if (const auto found = entries.find(std::string_view(lower).substr(0, size)); found != entries.end()) {
        at = end;
        return found->second;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool splits_latin_word(std::size_t offset) const {
    const auto is_letter = [](char c) { return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'; };
    return is_letter(text[offset - 1]) && is_letter(text[offset]);
  }

  /// An integer and the Korean counter after it, as in "3월".
  std::optional<int> take_counted(std::string_view counter, int low, int high) {
    Cursor next = after_space();
    const auto value = next.take_integer(4, low, high);
    if (!value || !next.take(counter)) return std::nullopt;
    *this = next;
    return value;
  }
};

Quantity date(Span span, int year, int month, int day) {
  return {.span = span, .kind = Quantity::Kind::date, .value = (year * 10000.0) + (month * 100.0) + day};
}

std::optional<Quantity> numeric_date(Cursor cursor) {
  const std::size_t start = cursor.at;
  const auto year = cursor.take_integer(4, 1000, 2999);
  if (!year) return std::nullopt;
  for (const std::string_view separator : {"-", "/", ". ", "."}) {
    Cursor next = cursor;
    const auto month = next.take(separator) ? next.take_integer(2, 1, 12) : std::nullopt;
    const auto day = month && next.take(separator) ? next.take_integer(2, 1, 31) : std::nullopt;
    if (month && day) return date({start, next.at}, *year, *month, *day);
  }
  return std::nullopt;
}

std::optional<Quantity> korean_date(Cursor cursor) {
  const std::size_t start = cursor.at;
  const auto year = cursor.take_counted("년", 1000, 2999);
  const auto month = cursor.take_counted("월", 1, 12);
  const auto day = month ? cursor.take_counted("일", 1, 31) : std::nullopt;
  if (!month || (!year && !day)) return std::nullopt;
  return date({start, cursor.at}, year.value_or(0), *month, day.value_or(0));
}

bool take_ordinal_suffix(Cursor& cursor) {
  const std::string_view suffix = cursor.text.substr(cursor.at, word_end(cursor.text, cursor.at) - cursor.at);
  return (suffix == "st" || suffix == "nd" || suffix == "rd" || suffix == "th") && cursor.take(suffix);
}

std::optional<int> take_day(Cursor& cursor) {
  Cursor next = cursor.after_space();
  const auto day = next.take_integer(2, 1, 31);
  if (!day || Cursor(next).take(":")) return std::nullopt;
  take_ordinal_suffix(next);
  cursor = next;
  return day;
}

std::optional<Quantity> english_date(Cursor cursor) {
  const std::size_t start = cursor.at;
  auto day = take_day(cursor);
  if (day) cursor.take(" of");
  // "may" and "march" are also verbs.
  if (!is_upper(character_at(cursor.text, cursor.after_space().at).code)) return std::nullopt;
  const auto month = cursor.take_entry(vocabulary().months);
  if (!month) return std::nullopt;
  if (!day) {
    cursor.take(".");
    day = take_day(cursor);
  }
  Cursor next = cursor;
  next.take(" ,") || next.take(",");
  next = next.after_space();
  const auto year = next.take_integer(4, 1000, 2999);
  if (!day && !year) return std::nullopt;
  return date({start, year ? next.at : cursor.at}, year.value_or(0), static_cast<int>(*month), day.value_or(0));
}

std::optional<Quantity> time_of_day(Cursor cursor) {
  const std::size_t start = cursor.at;
  const auto at_minute = [&](double minutes) {
    return Quantity{.span = {start, cursor.at}, .kind = Quantity::Kind::time, .value = std::fmod(minutes, 1440)};
  };
  if (const auto hour = cursor.take_entry(vocabulary().clock_words)) return at_minute(*hour * 60);
  const bool korean = character_at(cursor.text, start).script == Script::hangul;
  auto half_day = korean ? cursor.take_entry(vocabulary().half_days) : std::nullopt;
  cursor = cursor.after_space();
  const auto hour = cursor.take_integer(2, 0, 24);
  if (!hour) return std::nullopt;
  Cursor next = cursor;
  std::optional<int> minute = next.take(":") ? next.take_integer(2, 0, 59) : std::nullopt;
  if (minute) {
    cursor = next;
    if (next.take(":") && next.take_integer(2, 0, 59)) cursor = next;
  } else if (!Cursor(cursor).take("시간") && cursor.take("시")) {
    minute = cursor.take(" 반") ? 30 : cursor.take_counted("분", 0, 59).value_or(0);
  }
  if (character_at(cursor.text, cursor.after_space().at).script == Script::letter && !half_day) {
    half_day = cursor.take_entry(vocabulary().half_days);
  }
  if (!minute && (!half_day || korean)) return std::nullopt;
  const double full_hour = half_day && *hour <= 12 ? (*hour % 12) + *half_day : *hour;
  return at_minute((full_hour * 60) + minute.value_or(0));
}

std::optional<double> take_digits(Cursor& cursor) {
  if (!cursor.at_digit()) return std::nullopt;
  std::string digits;
  const auto take_run = [&](std::string_view separator, std::size_t exact_size) {
    Cursor next = cursor;
    if (!next.take(separator) || !next.at_digit()) return false;
    const std::size_t end = word_end(cursor.text, next.at);
    if (exact_size != 0 && end - next.at != exact_size) return false;
    if (separator == ".") digits += '.';
    digits += cursor.text.substr(next.at, end - next.at);
    cursor.at = end;
    return true;
  };
  take_run("", 0);
  while (take_run(",", 3)) {
  }
  take_run(".", 0);
  double value = 0;
  const std::string_view view = digits;
  std::from_chars(view.begin(), view.end(), value);
  return value;
}

std::optional<double> take_number_word(Cursor& cursor) {
  Cursor next = cursor;
  auto value = next.take_entry(vocabulary().number_words);
  if (!value || next.at != word_end(cursor.text, cursor.at)) return std::nullopt;
  if (Cursor rest = next; *value >= 20 && (rest.take("-") || rest.take(" "))) {
    if (const auto ones = rest.take_entry(vocabulary().number_words); ones && *ones < 10) {
      *value += *ones;
      next = rest;
    }
  }
  cursor = next;
  return value;
}

/// "5 million", "3만 5천", "1억 2천만".
double take_scales(Cursor& cursor, double first) {
  double total = 0;
  double group = 0;
  double pending = first;
  for (;;) {
    Cursor next = cursor;
    const bool korean = character_at(cursor.text, cursor.after_space().at).script == Script::hangul;
    // A Korean scale touches its number: in "3 조각" it is another word.
    if (korean && cursor.after_space().at != cursor.at) break;
    const auto scale = next.take_entry(vocabulary().scales);
    if (!scale) break;
    cursor = next;
    if (*scale >= 10000 || (!korean && *scale >= 1000)) {
      total += (group + pending) * *scale;
      group = 0;
    } else {
      group += pending * *scale;
    }
    pending = 0;
    next = cursor.after_space();
    if (const auto more = korean ? take_digits(next) : std::nullopt; more && *more < *scale) {
      pending = *more;
      cursor = next;
    }
  }
  return total + group + pending;
}

/// "$5m", "$2B".
double take_money_scale(Cursor& cursor) {
  const std::string suffix = ascii_lower(cursor.text.substr(cursor.at, word_end(cursor.text, cursor.at) - cursor.at));
  if (suffix != "m" && suffix != "b") return 1;
  ++cursor.at;
  return suffix == "m" ? 1e6 : 1e9;
}

bool is_approximate(std::string_view text, Span span) {
  std::size_t start = span.start > 0 ? span.start - 1 : 0;
  while (start > 0 && span.start - start < 16 && !is_ascii_space(text[start - 1])) --start;
  const std::string before = ascii_lower(trimmed(text.substr(start, span.start - start)));
  const std::string_view after = trimmed(text.substr(span.end, 12));
  return vocabulary().approximation.contains(before) || before.ends_with('~') || after.starts_with('+') ||
         std::ranges::any_of(vocabulary().approximation_after,
                             [&](const std::string& word) { return after.starts_with(word); });
}

std::optional<Quantity> number(Cursor cursor) {
  const std::size_t start = cursor.at;
  const bool starts_word = start == 0 || is_ascii_space(cursor.text[start - 1]) || cursor.text[start - 1] == '(';
  const bool negative = starts_word && (cursor.take("-") || cursor.take("−"));
  if (negative && !cursor.at_digit()) return std::nullopt;
  auto unit = cursor.take_entry(vocabulary().unit_prefixes);
  if (unit) cursor = cursor.after_space();
  const bool spelt = !cursor.at_digit();
  const auto written = spelt ? take_number_word(cursor) : take_digits(cursor);
  if (!written) return std::nullopt;
  double value = take_scales(cursor, *written);
  if (unit && value == *written) value *= take_money_scale(cursor);
  if (!unit && !take_ordinal_suffix(cursor)) {
    Cursor next = cursor;
    next.take("-");
    const bool detached_korean = !spelt && value == *written && next.after_space().at != next.at &&
                                 character_at(next.text, next.after_space().at).script == Script::hangul;
    unit = next.take_entry(vocabulary().units);
    // In "3 일반" the syllable starts another word.
    if (unit && detached_korean && !unit->dimension.starts_with("money")) unit.reset();
    if (unit) cursor = next;
  }
  // "one" and Korean numerals are mostly other words, unless something is counted.
  const bool ambiguous = spelt && (value == 1 || character_at(cursor.text, start).script == Script::hangul);
  if (ambiguous && !unit) return std::nullopt;
  const Span span{start, cursor.at};
  return Quantity{.span = span,
                  .value = negative ? -value : value,
                  .dimension = unit ? unit->dimension : "",
                  .unit_size = unit ? unit->size : 1,
                  .approximate = is_approximate(cursor.text, span)};
}

/// Most words start no quantity, and one look-up settles that.
bool may_start_quantity(std::string_view text, std::size_t offset) {
  static const WordSet openers = [] {
    WordSet words = {"-", "−"};
    const Vocabulary& all = vocabulary();
    for (const auto* entries : {&all.months, &all.number_words, &all.half_days, &all.clock_words}) {
      for (const auto& entry : *entries) words.insert(entry.first);
    }
    for (const auto& entry : all.unit_prefixes) words.insert(entry.first);
    return words;
  }();
  return is_digit(text[offset]) || openers.contains(ascii_lower(text.substr(offset, word_end(text, offset) - offset)));
}

bool nearly_equal(double a, double b) { return std::abs(a - b) <= 1e-9 * std::max(std::abs(a), std::abs(b)); }

}  // namespace

std::optional<Quantity> quantity_at(std::string_view text, std::size_t offset) {
  if (!may_start_quantity(text, offset)) return std::nullopt;
  for (const auto read : {numeric_date, korean_date, english_date, time_of_day, number}) {
    if (auto quantity = read({text, offset})) return quantity;
  }
  return std::nullopt;
}

bool bears_out(const Quantity& known, const Quantity& claimed) {
  using Kind = Quantity::Kind;
  if (known.kind == Kind::date) {
    const auto part = [](const Quantity& date, int divisor, int modulus) {
      return static_cast<int>(date.value) / divisor % modulus;
    };
    if (claimed.kind == Kind::number) {
      return claimed.value == part(known, 10000, 10000) || claimed.value == part(known, 1, 100) ||
             (claimed.dimension == "count:month" && claimed.value == part(known, 100, 100));
    }
    const auto agrees = [&](int divisor, int modulus) {
      const int wanted = part(claimed, divisor, modulus);
      return wanted == 0 || wanted == part(known, divisor, modulus);
    };
    return claimed.kind == Kind::date && agrees(10000, 10000) && agrees(100, 100) && agrees(1, 100);
  }
  if (known.kind == Kind::time && claimed.kind == Kind::number) {
    return claimed.dimension.empty() && std::fmod(claimed.value * 60, 720) == std::fmod(known.value, 720);
  }
  if (known.kind != claimed.kind) return false;
  if (known.dimension.empty() || claimed.dimension.empty()) return nearly_equal(known.value, claimed.value);
  return known.dimension == claimed.dimension && nearly_equal(known.amount(), claimed.amount());
}

}  // namespace evigate::text
