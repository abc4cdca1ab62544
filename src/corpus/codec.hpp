#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/model/hub.hpp"

namespace evigate::corpus {

class Bpe;

/// Tokens as an index stores them: little-endian, each of the index's width.
using Tokens = std::string;

/// The `tokenizer.json` that a model id, folder or path names. Empty for `bytes`.
std::filesystem::path find_tokenizer(const std::string& name, const HubOptions& hub);

/// Turns text into an index's tokens and back.
class Codec {
 public:
  /// With no file, a token is a byte. A width of 0 is the least that the vocabulary needs.
  explicit Codec(const std::filesystem::path& tokenizer, std::size_t width = 0);

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] bool is_bytes() const { return !bpe_; }
  [[nodiscard]] std::size_t vocabulary() const;
  [[nodiscard]] std::uint32_t separator() const { return UINT32_MAX >> (32 - (8 * width_)); }
  /// What a separator is reported as.
  [[nodiscard]] std::uint32_t end_of_text() const;

  /// Unless it `opens` a document, the text goes on from other text.
  [[nodiscard]] Tokens encode(std::string_view text, bool opens) const;
  /// As Infini-gram reads a term: as if it stood after a space.
  [[nodiscard]] Tokens encode_term(std::string_view term) const;
  [[nodiscard]] std::string decode(std::string_view tokens) const;
  /// As `decode`, without the space that the tokenizer itself puts in front of a text.
  [[nodiscard]] std::string display(std::string_view tokens) const;
  [[nodiscard]] std::string name_of(std::uint32_t id) const;

  [[nodiscard]] Tokens pack(std::span<const std::uint32_t> ids) const;
  [[nodiscard]] std::vector<std::uint32_t> unpack(std::string_view tokens) const;

 private:
  std::shared_ptr<const Bpe> bpe_;
  std::size_t width_ = 1;
};

}  // namespace evigate::corpus
