#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "corpus/bpe_spec.hpp"
#include "system/pool.hpp"

namespace evigate::corpus {

/// A BPE tokenizer that gives the ids of Hugging Face's `tokenizers`. Safe from many threads.
class Bpe {
 public:
  explicit Bpe(const std::filesystem::path& file);
  Bpe(const Bpe&) = delete;
  Bpe(Bpe&&) = delete;
  Bpe& operator=(const Bpe&) = delete;
  Bpe& operator=(Bpe&&) = delete;
  ~Bpe();

  [[nodiscard]] const BpeSpec& spec() const { return spec_; }
  /// `text` must be UTF-8. Unless it `opens` a text, no space mark is put in front.
  [[nodiscard]] std::vector<std::uint32_t> encode(std::string_view text, bool opens = true) const;
  /// The text that a token stands for, which may be part of a character.
  [[nodiscard]] std::string_view text_of(std::uint32_t id) const;

 private:
  class Encoder;
  struct Splitter;
  struct AddedTokens;

  [[nodiscard]] std::string normalized(std::string_view text, bool opens) const;

  BpeSpec spec_;
  std::vector<std::string> texts_;
  std::vector<Splitter> splitters_;
  std::vector<AddedTokens> added_;  ///< Those matched before normalising, then those matched after.
  system::Pool<Encoder> encoders_;
};

}  // namespace evigate::corpus
