#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/ports/claim_extractor.hpp"
#include "text/lexicon.hpp"
#include "text/markdown.hpp"

namespace evigate::text {

/// The names that a bundle's passages answer to: ids, positions, own labels and source names.
class PassageNames {
 public:
  explicit PassageNames(std::span<const Passage> passages);

  [[nodiscard]] std::vector<std::size_t> by_id(std::string_view id) const;
  [[nodiscard]] std::vector<std::size_t> by_number(std::size_t number) const;
  [[nodiscard]] std::vector<std::size_t> by_position(std::size_t zero_based) const;
  [[nodiscard]] std::vector<std::size_t> by_source(std::string_view name) const;
  /// By whichever of the above fits.
  [[nodiscard]] std::vector<std::size_t> by_any(std::string_view name) const;

  /// Whether a passage holds these very brackets, with or without the word before them: `array[1]`.
  [[nodiscard]] bool quoted(std::string_view brackets) const { return brackets_.contains(brackets); }

 private:
  std::span<const Passage> passages_;
  WordMap<std::vector<std::size_t>> ids_;
  std::map<std::size_t, std::vector<std::size_t>> own_labels_;
  std::vector<bool> has_own_label_;
  std::unordered_set<std::string_view> brackets_;
};

/// The size of the label that a passage opens with, such as "[3] " or "passage 3:".
std::size_t opening_label_size(std::string_view passage);

struct PlacedCitation {
  std::size_t at = 0;  ///< Where the marker stood, in the text without markers.
  Citation citation;
};

struct CitedText {
  MappedText text;
  std::vector<PlacedCitation> citations;
};

/// Takes the citation markers out of a block.
CitedText lift_citations(const Block& block, const PassageNames& names);

}  // namespace evigate::text
