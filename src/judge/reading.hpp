#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "evigate/core/verdict.hpp"
#include "text/terms.hpp"

namespace evigate::judge {

/// The smallest piece of evidence: a sentence, part of a long one, a table row or a record's field.
struct Unit {
  Evidence place;
  Span sentence;  ///< The whole sentence that it is part of.
  std::string text;
  text::Terms terms;
  bool is_structured = false;
};

/// The passages that may support a statement, ascending. Empty: all of them.
using Scope = std::span<const std::size_t>;

/// A bundle split into units and indexed by term. Building is linear in the bundle, and a
/// look-up does not grow with it.
class Reading {
 public:
  explicit Reading(std::span<const std::string_view> passages);

  [[nodiscard]] std::string_view passage(std::size_t index) const { return passages_[index]; }
  [[nodiscard]] std::size_t passage_count() const { return passages_.size(); }
  /// In an order that does not depend on the order of the passages.
  [[nodiscard]] const std::vector<Unit>& units() const { return units_; }

  /// Up to `limit` units in `scope` that offer `key`.
  [[nodiscard]] std::vector<std::size_t> units_with(text::Key key, Scope scope, std::size_t limit) const;
  /// All units in `scope`, if their text fits in `bytes`.
  [[nodiscard]] std::optional<std::vector<std::size_t>> all_units(Scope scope, std::size_t bytes) const;

  /// The scope must hold one.
  [[nodiscard]] std::size_t first_unit(Scope scope) const;

  [[nodiscard]] bool bears_out(const text::Term& term, Scope scope) const;
  [[nodiscard]] bool has_pair(const text::Term& first, const text::Term& second) const;
  [[nodiscard]] std::size_t frequency(text::Key key) const;
  /// Inverse document frequency over units.
  [[nodiscard]] double weight(text::Key key) const;

  /// The first unit of a whole sentence in `scope` that reads the same as `sentence`.
  [[nodiscard]] std::optional<std::size_t> find_sentence(std::string_view sentence, Scope scope) const;

 private:
  void add_passage(std::size_t passage);
  void add_prose(std::size_t passage, Span span);
  bool add_table(std::size_t passage);
  void add_unit(Evidence place, Span sentence, std::string words, bool is_structured);

  std::span<const std::string_view> passages_;
  std::vector<Unit> units_;
  std::vector<Span> unit_ranges_;  ///< By passage.
  std::vector<std::size_t> passage_bytes_;
  std::size_t total_bytes_ = 0;
  std::unordered_map<text::Key, std::vector<std::uint32_t>> postings_;
  std::unordered_set<text::Key> pairs_;
  std::unordered_map<std::string, std::vector<std::uint32_t>> sentences_;
};

}  // namespace evigate::judge
