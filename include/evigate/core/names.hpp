#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evigate {

/// An enum that appears in files declares `names_of(Enum)`: its spellings, in order.
template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto names = names_of(Enum{});
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

inline char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

inline std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = ascii_lower(c);
  return lower;
}

/// Edits between two names, ignoring letter case; swapping neighbours is one edit.
inline std::size_t edit_distance(std::string_view left, std::string_view right) {
  const std::string a = ascii_lower(left);
  const std::string b = ascii_lower(right);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = above;
    above = row;
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// The known name that `typed` most likely meant, if one is within `max_edits`.
template <class Names>
std::optional<std::string> nearest_name(std::string_view typed, const Names& known, std::size_t max_edits) {
  std::optional<std::string> nearest;
  std::size_t best = max_edits + 1;
  for (const std::string_view name : known) {
    if (std::max(name.size(), typed.size()) - std::min(name.size(), typed.size()) >= best) continue;
    if (const std::size_t edits = edit_distance(typed, name); edits < best) {
      best = edits;
      nearest = name;
    }
  }
  return nearest;
}

}  // namespace evigate
