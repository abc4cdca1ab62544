#include "model/tokenizer.hpp"

#include <fmt/core.h>
#include <sentencepiece_processor.h>
#include <simdjson.h>

#include <bit>
#include <set>
#include <stdexcept>
#include <string>

#include "evigate/core/hash.hpp"
#include "model/tokenizer_steps.hpp"

namespace evigate::model {
namespace {

using Element = simdjson::dom::element;

/// Writes the few fields of sentencepiece_model.proto that we need: the library installs no
/// header for that message.
class ProtoWriter {
 public:
  ProtoWriter& bytes(unsigned field, std::string_view value) {
    varint((field << 3U) | 2U);
    varint(value.size());
    out_ += value;
    return *this;
  }
  ProtoWriter& integer(unsigned field, std::uint64_t value) {
    varint(field << 3U);
    varint(value);
    return *this;
  }
  ProtoWriter& real(unsigned field, float value) {
    varint((field << 3U) | 5U);
    const auto bits = std::bit_cast<std::array<char, 4>>(value);
    out_.append(bits.data(), bits.size());
    return *this;
  }
  [[nodiscard]] const std::string& str() const { return out_; }

 private:
  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) out_ += static_cast<char>((value & 0x7FU) | 0x80U);
    out_ += static_cast<char>(value);
  }
  std::string out_;
};

std::string normalizer_spec(Element root) {
  for (const Element step : steps_of(root["pre_tokenizer"], "pretokenizers")) {
    if (const std::string_view type = step["type"]; type != "Metaspace" && type != "WhitespaceSplit") {
      throw std::runtime_error(fmt::format("the pre-tokenizer {} is not supported", type));
    }
  }
  ProtoWriter spec;
  for (const Element step : steps_of(root["normalizer"], "normalizers")) {
    const std::string_view type = step["type"];
    if (type == "Precompiled") {
      const auto table = from_base64(step["precompiled_charsmap"]);
      if (!table) throw std::runtime_error("its precompiled_charsmap is not base64");
      spec.bytes(2, *table);
    } else if (type != "Strip" && (type != "Replace" || std::string_view(step["content"]) != " ")) {
      throw std::runtime_error(fmt::format("the normalizer {} is not supported", type));
    }
  }
  return spec.str();
}

std::string model_proto(Element root) {
  enum PieceType : std::uint8_t { normal = 1, unknown = 2, control = 3 };
  const Element model = root["model"];
  if (const std::string_view type = model["type"]; type != "Unigram") {
    throw std::runtime_error(fmt::format("the tokenizer model {} is not supported; Unigram is", type));
  }
  if (bool byte_fallback = false; model["byte_fallback"].get(byte_fallback) == simdjson::SUCCESS && byte_fallback) {
    throw std::runtime_error("byte fallback is not supported");
  }
  std::set<std::uint64_t> special;
  for (const Element token : root["added_tokens"]) {
    if (static_cast<bool>(token["special"])) special.insert(token["id"]);
  }
  const std::uint64_t unknown_id = model["unk_id"];
  ProtoWriter proto;
  std::uint64_t id = 0;
  for (const Element entry : model["vocab"]) {
    PieceType type = special.contains(id) ? control : normal;
    if (id++ == unknown_id) type = unknown;
    proto.bytes(1, ProtoWriter()
                       .bytes(1, entry.at(0))
                       .real(2, static_cast<float>(entry.at(1).get_double()))
                       .integer(3, type)
                       .str());
  }
  return proto.bytes(3, normalizer_spec(root)).str();
}

}  // namespace

Result<Tokenizer> Tokenizer::load(const std::filesystem::path& file) try {
  std::string proto;
  {
    simdjson::dom::parser parser;
    proto = model_proto(parser.load(file.string()));
  }
  auto processor = std::make_shared<sentencepiece::SentencePieceProcessor>();
  if (const auto status = processor->LoadFromSerializedProto(proto); !status.ok()) {
    throw std::runtime_error(status.ToString());
  }
  Tokenizer tokenizer;
  tokenizer.start_id_ = processor->PieceToId("[CLS]");
  tokenizer.separator_id_ = processor->PieceToId("[SEP]");
  if (processor->IsUnknown(tokenizer.start_id_) || processor->IsUnknown(tokenizer.separator_id_)) {
    throw std::runtime_error("it has no [CLS] or [SEP] token");
  }
  tokenizer.processor_ = std::move(processor);
  return tokenizer;
} catch (const std::exception& error) {
  return Error{ErrorCode::dependency, fmt::format("cannot use the tokenizer: {}", error.what()), file.string(),
               "fetch the file again, or choose another --judge"};
}

std::vector<Token> Tokenizer::encode(std::string_view text) const {
  const auto encoded = processor_->EncodeAsImmutableProto(text);
  std::vector<Token> tokens;
  tokens.reserve(encoded.pieces_size());
  for (const auto& piece : encoded.pieces()) {
    tokens.push_back({static_cast<std::int32_t>(piece.id()), trimmed(text, {piece.begin(), piece.end()})});
  }
  return tokens;
}

}  // namespace evigate::model
