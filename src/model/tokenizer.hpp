#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "evigate/core/result.hpp"
#include "evigate/core/span.hpp"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace evigate::model {

struct Token {
  std::int32_t id = 0;
  Span span;
};

/// A Unigram tokenizer read from `tokenizer.json`. A literal "[SEP]" in the text stays text.
class Tokenizer {
 public:
  static Result<Tokenizer> load(const std::filesystem::path& file);

  [[nodiscard]] std::vector<Token> encode(std::string_view text) const;
  [[nodiscard]] std::int32_t start_id() const { return start_id_; }
  [[nodiscard]] std::int32_t separator_id() const { return separator_id_; }

 private:
  std::shared_ptr<const sentencepiece::SentencePieceProcessor> processor_;
  std::int32_t start_id_ = 0;
  std::int32_t separator_id_ = 0;
};

}  // namespace evigate::model
