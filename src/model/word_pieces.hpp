#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "evigate/core/span.hpp"
#include "text/lexicon.hpp"

namespace evigate::model {

/// BERT's cased tokenizer, from `vocab.txt`. A literal "[SEP]" in the text stays text.
class WordPieces {
 public:
  struct Word {
    Span span;
    std::vector<std::int32_t> ids;
  };

  explicit WordPieces(const std::filesystem::path& vocabulary);

  [[nodiscard]] std::vector<Word> encode(std::string_view text) const;
  /// Throws if there is no such piece.
  [[nodiscard]] std::int32_t id_of(const std::string& piece) const { return ids_.at(piece); }

 private:
  [[nodiscard]] std::vector<std::int32_t> split(std::string_view word) const;

  text::WordMap<std::int32_t> ids_;
};

}  // namespace evigate::model
