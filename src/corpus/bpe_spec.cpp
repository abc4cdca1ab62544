#include "corpus/bpe_spec.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <stdexcept>

#include "model/tokenizer_steps.hpp"
#include "system/failure.hpp"

namespace evigate::corpus {
namespace {

using Element = simdjson::dom::element;
using model::steps_of;

constexpr std::uint64_t max_vocabulary = 1U << 22U;

[[noreturn]] void refuse(std::string_view kind, std::string_view name) {
  throw std::runtime_error(fmt::format("the {} {} is not supported", kind, name));
}

template <class Value>
Value value_or(Element parent, std::string_view key, Value absent) {
  Value value{};
  return parent[key].get(value) == simdjson::SUCCESS ? value : absent;
}

std::string_view text_of(Element parent, std::string_view key) { return value_or<std::string_view>(parent, key, ""); }

void read_normalizer(Element step, BpeSpec& spec) {
  const std::string_view type = step["type"];
  if (type == "NFC") {
    spec.composes = true;
  } else if (type == "Prepend" && text_of(step, "prepend") == space_mark) {
    spec.prefix = BpeSpec::Prefix::every_stretch;
  } else if (type == "Replace" && text_of(step["pattern"], "String") == " " && text_of(step, "content") == space_mark) {
    spec.marks_spaces = true;
  } else {
    refuse("normalizer", type);
  }
}

void read_pre_tokenizer(Element step, BpeSpec& spec) {
  const std::string_view type = step["type"];
  if (type == "ByteLevel" && !value_or(step, "add_prefix_space", false)) {
    spec.is_byte_level = true;
    if (value_or(step, "use_regex", true)) {
      spec.splits.push_back({R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)"});
    }
  } else if (type == "Digits") {
    spec.splits.push_back({value_or(step, "individual_digits", false) ? R"(\p{N})" : R"(\p{N}+)"});
  } else if (type == "Metaspace" && text_of(step, "replacement") == space_mark) {
    const auto scheme = value_or<std::string_view>(step, "prepend_scheme", "always");
    spec.marks_spaces = true;
    if (scheme == "first") spec.prefix = BpeSpec::Prefix::first_unless_present;
    if (scheme == "always" && value_or(step, "add_prefix_space", true)) spec.prefix = BpeSpec::Prefix::unless_present;
    if (value_or(step, "split", true)) spec.splits.push_back({"▁[^▁]*"});
  } else if (type == "Split" && !text_of(step["pattern"], "Regex").empty()) {
    const std::string_view behaviour = step["behavior"];
    if (behaviour != "Isolated" && (behaviour != "Removed" || !value_or(step, "invert", false))) {
      refuse("split", behaviour);
    }
    spec.splits.push_back({std::string(text_of(step["pattern"], "Regex")), behaviour == "Isolated"});
  } else {
    refuse("pre-tokenizer", type);
  }
}

std::uint32_t name_piece(std::uint64_t id, std::string_view piece, BpeSpec& spec) {
  if (id >= max_vocabulary) refuse("token id", std::to_string(id));
  if (id >= spec.pieces.size()) spec.pieces.resize(id + 1);
  spec.pieces[id] = piece;
  return static_cast<std::uint32_t>(id);
}

void read_model(Element model, BpeSpec& spec) {
  if (!model["merges"].is_array()) refuse("tokenizer model", text_of(model, "type"));
  for (const char* affix : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!text_of(model, affix).empty()) refuse("option", affix);
  }
  for (const auto [piece, id] : simdjson::dom::object(model["vocab"]))
    spec.ids[std::string(piece)] = name_piece(id, piece, spec);
  const auto id_of = [&](std::string_view piece) {
    const auto found = spec.ids.find(piece);
    if (found == spec.ids.end()) throw std::runtime_error(fmt::format("its vocabulary lacks “{}”", piece));
    return found->second;
  };
  std::uint32_t rank = 0;
  for (const Element merge : model["merges"]) {
    const std::string_view first = merge.is_array() ? std::string_view(merge.at(0)) : std::string_view(merge);
    const std::string_view left = merge.is_array() ? first : first.substr(0, first.find(' '));
    const std::string_view right = merge.is_array() ? std::string_view(merge.at(1)) : first.substr(left.size() + 1);
    spec.merges[(std::uint64_t{id_of(left)} << 32U) | id_of(right)] = {rank++, id_of(std::string(left).append(right))};
  }
  if (const std::string_view name = text_of(model, "unk_token"); !name.empty()) spec.unknown = id_of(name);
  spec.falls_back_to_bytes = value_or(model, "byte_fallback", false);
  spec.fuses_unknown = value_or(model, "fuse_unk", false);
  spec.ignores_merges = value_or(model, "ignore_merges", false);
}

/// Without a pre-tokenizer a whole document is one word. If no piece runs on into a space mark,
/// no merge crosses one, and the words can be merged apart.
void split_at_marks_if_safe(BpeSpec& spec) {
  static const RE2 runs_on("[^▁]▁");
  if (!spec.marks_spaces || !spec.splits.empty() || spec.ignores_merges) return;
  if (std::ranges::any_of(spec.pieces, [](const std::string& piece) { return RE2::PartialMatch(piece, runs_on); }))
    return;
  spec.splits.push_back({"▁+[^▁]*"});
}

}  // namespace

BpeSpec BpeSpec::load(const std::filesystem::path& file) try {
  simdjson::dom::parser parser;
  const Element root = parser.load(file.string());
  BpeSpec spec;
  read_model(root["model"], spec);
  for (const Element step : steps_of(root["normalizer"], "normalizers")) read_normalizer(step, spec);
  for (const Element step : steps_of(root["pre_tokenizer"], "pretokenizers")) read_pre_tokenizer(step, spec);
  split_at_marks_if_safe(spec);
  for (const Element token : root["added_tokens"]) {
    const std::string_view content = token["content"];
    if (content.empty() || value_or(token, "single_word", false)) refuse("added token", content);
    spec.added.push_back({std::string(content), name_piece(token["id"], content, spec),
                          value_or(token, "normalized", false), value_or(token, "lstrip", false),
                          value_or(token, "rstrip", false)});
  }
  return spec;
} catch (const std::exception& error) {
  throw Failure({ErrorCode::bad_input, fmt::format("cannot use the tokenizer: {}", error.what()), file.string(),
                 "give a BPE tokenizer, such as GPT-2's, OLMo's or Llama's"});
}

const std::array<std::string, 256>& byte_spellings() {
  static const auto spellings = [] {
    std::array<std::string, 256> all;
    unsigned next_spare = 256;
    for (unsigned byte = 0; byte < all.size(); ++byte) {
      const bool is_printable = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      const unsigned code = is_printable ? byte : next_spare++;
      all.at(byte) =
          code < 0x80 ? std::string{static_cast<char>(code)}
                      : std::string{static_cast<char>(0xC0U | (code >> 6U)), static_cast<char>(0x80U | (code & 63U))};
    }
    return all;
  }();
  return spellings;
}

}  // namespace evigate::corpus
