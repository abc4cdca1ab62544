#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "text/lexicon.hpp"

namespace evigate::corpus {

inline constexpr std::string_view space_mark = "▁";

/// What a `tokenizer.json` says of a BPE tokenizer.
struct BpeSpec {
  struct Merge {
    std::uint32_t rank;
    std::uint32_t id;
  };
  struct AddedToken {
    std::string content;
    std::uint32_t id;
    bool is_normalized;
    bool strips_left;
    bool strips_right;
  };
  struct Split {
    std::string pattern;
    bool keeps_gaps = true;
  };
  /// Which stretches between added tokens get a space mark in front.
  enum class Prefix : std::uint8_t { none, every_stretch, unless_present, first_unless_present };

  std::vector<std::string> pieces;  ///< By id.
  text::WordMap<std::uint32_t> ids;
  std::unordered_map<std::uint64_t, Merge> merges;  ///< By the pair's ids, the left one in the high half.
  std::vector<AddedToken> added;
  std::vector<Split> splits;
  std::optional<std::uint32_t> unknown;
  Prefix prefix = Prefix::none;
  bool composes = false;  ///< NFC.
  bool marks_spaces = false;
  bool is_byte_level = false;
  bool falls_back_to_bytes = false;
  bool fuses_unknown = false;
  bool ignores_merges = false;

  /// Throws for any step that we do not build, by name.
  static BpeSpec load(const std::filesystem::path& file);
};

/// How byte-level vocabularies spell each byte.
const std::array<std::string, 256>& byte_spellings();

}  // namespace evigate::corpus
