#include "corpus/codec.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "corpus/bpe.hpp"
#include "evigate/corpus/index.hpp"
#include "system/failure.hpp"

namespace evigate::corpus {

static_assert(std::endian::native == std::endian::little, "index files are mapped, and are little-endian");

std::filesystem::path find_tokenizer(const std::string& name, const HubOptions& hub) {
  if (name == byte_tokenizer) return {};
  if (std::filesystem::is_regular_file(name)) return name;
  // Infini-gram's own names for them.
  const text::WordMap<std::string> models = {
      {"gpt2", "openai-community/gpt2"}, {"llama", "meta-llama/Llama-2-7b-hf"}, {"olmo", "allenai/OLMo-7B-hf"}};
  return must(fetch_verified(models.contains(name) ? models.at(name) : name, "tokenizer.json", hub)).path;
}

Codec::Codec(const std::filesystem::path& tokenizer, std::size_t width) {
  if (tokenizer.empty()) return;
  bpe_ = std::make_shared<Bpe>(tokenizer);
  const std::size_t least = vocabulary() > UINT16_MAX ? 4 : 2;
  width_ = width == 0 ? least : width;
  if (width_ < least) {
    throw Failure({ErrorCode::bad_input,
                   fmt::format("its {} tokens do not fit the index's {} bytes a token", vocabulary(), width_),
                   tokenizer.string(), "give the tokenizer that the index was built with"});
  }
}

std::size_t Codec::vocabulary() const { return bpe_ ? bpe_->spec().pieces.size() : 255; }

std::uint32_t Codec::end_of_text() const {
  if (!bpe_) return separator();
  const auto& added = bpe_->spec().added;
  const auto found = std::ranges::find_if(added, [](const BpeSpec::AddedToken& token) {
    return token.content == "<|endoftext|>" || token.content == "</s>" || token.content == "<|end_of_text|>";
  });
  return found == added.end() ? separator() : found->id;
}

Tokens Codec::encode(std::string_view text, bool opens) const {
  return bpe_ ? pack(bpe_->encode(text, opens)) : Tokens(text);
}

Tokens Codec::encode_term(std::string_view term) const {
  if (!bpe_ || term.empty()) return Tokens(term);
  if (!bpe_->spec().marks_spaces) return encode(std::string(" ").append(term), true);
  const auto ids = bpe_->encode(term);
  return pack(std::span(ids).subspan(!ids.empty() && name_of(ids[0]) == space_mark ? 1 : 0));
}

std::string Codec::decode(std::string_view tokens) const {
  if (!bpe_) return std::string(tokens);
  std::string text;
  for (const std::uint32_t id : unpack(tokens)) text += bpe_->text_of(id);
  return text;
}

std::string Codec::display(std::string_view tokens) const {
  const std::string text = decode(tokens);
  return text.substr(bpe_ && bpe_->spec().marks_spaces && text.starts_with(' ') ? 1 : 0);
}

std::string Codec::name_of(std::uint32_t id) const {
  if (bpe_) return id < vocabulary() ? bpe_->spec().pieces[id] : "";
  return id < 0x80 ? std::string{static_cast<char>(id)} : fmt::format("<0x{:02X}>", id);
}

Tokens Codec::pack(std::span<const std::uint32_t> ids) const {
  Tokens tokens((ids.size() * width_) + sizeof(std::uint32_t), '\0');
  for (std::size_t i = 0; i < ids.size(); ++i) std::memcpy(&tokens[i * width_], &ids[i], sizeof(std::uint32_t));
  tokens.resize(ids.size() * width_);
  return tokens;
}

std::vector<std::uint32_t> Codec::unpack(std::string_view tokens) const {
  std::vector<std::uint32_t> ids(tokens.size() / width_);
  for (std::size_t i = 0; i < ids.size(); ++i) std::memcpy(&ids[i], &tokens[i * width_], width_);
  return ids;
}

}  // namespace evigate::corpus
