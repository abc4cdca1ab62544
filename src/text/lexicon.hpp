#pragma once

#include <re2/re2.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "evigate/core/span.hpp"

namespace evigate::text {

struct StringHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};
using WordSet = std::unordered_set<std::string, StringHash, std::equal_to<>>;
template <class Value>
using WordMap = std::unordered_map<std::string, Value, StringHash, std::equal_to<>>;

/// Alternatives compiled as one case-insensitive expression.
class Pattern {
 public:
  explicit Pattern(const std::string& expression);
  [[nodiscard]] bool matches(std::string_view text) const;
  /// The first match at or after `from`.
  [[nodiscard]] std::optional<Span> find(std::string_view text, std::size_t from = 0) const;

  struct Match {
    Span whole;
    Span group;  ///< The first group that took part.
  };
  [[nodiscard]] std::optional<Match> capture(std::string_view text, std::size_t from = 0) const;

 private:
  RE2 compiled_;
};

/// The lines of one section of the word lists, all languages together.
const std::vector<std::string_view>& lexicon_lines(std::string_view section);
std::vector<std::string_view> split_fields(std::string_view line);

WordSet lexicon_words(std::string_view section);
/// A section whose lines are a value and its spellings.
WordMap<double> lexicon_values(std::string_view section);
/// A section's patterns as one group of alternatives.
std::string lexicon_expression(std::string_view section);

/// Changes when the word lists do.
std::string lexicon_revision();

}  // namespace evigate::text
