#include "corpus/bpe.hpp"

#include <fmt/core.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <queue>
#include <span>
#include <stdexcept>

#include "text/unicode.hpp"

namespace evigate::corpus {
namespace {

using Ids = std::vector<std::uint32_t>;

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size())) {
    out.append(text.substr(0, at)).append(to);
  }
  return out.append(text);
}

std::string fallback_piece(char byte) { return fmt::format("<0x{:02X}>", static_cast<unsigned char>(byte)); }

std::vector<std::string> piece_texts(const BpeSpec& spec) {
  text::WordMap<char> bytes;
  for (std::size_t byte = 0; byte < 256; ++byte) {
    const auto value = static_cast<char>(byte);
    bytes[spec.is_byte_level ? byte_spellings().at(byte) : fallback_piece(value)] = value;
  }
  std::vector<std::string> texts;
  for (const std::string& piece : spec.pieces) {
    std::string& plain = texts.emplace_back();
    if (!spec.is_byte_level) {
      plain = bytes.contains(piece) ? std::string{bytes[piece]} : replaced(piece, space_mark, " ");
      continue;
    }
    for (std::size_t at = 0; at < piece.size(); at = text::character_at(piece, at).end) {
      const auto found = bytes.find(Span{at, text::character_at(piece, at).end}.of(piece));
      if (found != bytes.end()) plain += found->second;
    }
  }
  for (const BpeSpec::AddedToken& token : spec.added) texts[token.id] = token.content;
  return texts;
}

/// Applies the merges to a word's first symbols, the lowest rank first and then the leftmost.
void merge_symbols(const BpeSpec& spec, Ids& symbols) {
  constexpr std::uint32_t gone = UINT32_MAX;
  using Candidate = std::pair<std::uint32_t, std::size_t>;
  const std::size_t end = symbols.size();
  std::vector<std::size_t> next(end);
  std::vector<std::size_t> previous(end);
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto merge_at = [&](std::size_t left) -> const BpeSpec::Merge* {
    if (left >= end || next[left] == end) return nullptr;
    const auto found = spec.merges.find((std::uint64_t{symbols[left]} << 32U) | symbols[next[left]]);
    return found == spec.merges.end() ? nullptr : &found->second;
  };
  const auto offer = [&](std::size_t left) {
    if (const BpeSpec::Merge* merge = merge_at(left)) candidates.emplace(merge->rank, left);
  };
  for (std::size_t i = 0; i < end; ++i) {
    next[i] = i + 1;
    previous[i] = i == 0 ? end : i - 1;
    offer(i);
  }
  while (!candidates.empty()) {
    const auto [rank, left] = candidates.top();
    candidates.pop();
    const BpeSpec::Merge* merge = merge_at(left);
    if (merge == nullptr || merge->rank != rank) continue;
    symbols[left] = merge->id;
    symbols[next[left]] = gone;
    next[left] = next[next[left]];
    if (next[left] != end) previous[next[left]] = left;
    offer(previous[left]);
    offer(left);
  }
  std::erase(symbols, gone);
}

}  // namespace

struct Bpe::Splitter {
  explicit Splitter(const BpeSpec::Split& split) : keeps_gaps(split.keeps_gaps) {
    // PCRE2's own \s takes in U+180E, which is no longer a space.
    const std::string pattern =
        replaced(replaced(split.pattern, R"(\s)", R"(\p{White_Space})"), R"(\S)", R"(\P{White_Space})");
    int fault = 0;
    std::size_t place = 0;
    code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(), PCRE2_UTF | PCRE2_UCP,
                             &fault, &place, nullptr));
    if (!code) throw std::runtime_error(fmt::format("the tokenizer's pattern {} is not supported", split.pattern));
    pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
  }
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code{nullptr, &pcre2_code_free};
  bool keeps_gaps;
};

struct Bpe::AddedTokens {
  std::vector<BpeSpec::AddedToken> longest_first;
  std::bitset<256> first_bytes;

  /// Gives `stretch` the text between added tokens, and puts their ids in `ids`.
  template <class Stretch>
  void split(std::string_view text, Ids& ids, const Stretch& stretch) const {
    std::size_t start = 0;
    for (std::size_t at = first_bytes.any() ? 0 : text.size(); at < text.size();) {
      const auto starts_here = [&](const auto& token) { return text.substr(at).starts_with(token.content); };
      const auto token = first_bytes[static_cast<unsigned char>(text[at])]
                             ? std::ranges::find_if(longest_first, starts_here)
                             : longest_first.end();
      if (token == longest_first.end()) {
        ++at;
        continue;
      }
      std::size_t end = at;
      while (token->strips_left && end > start && is_ascii_space(text[end - 1])) --end;
      if (end > start) stretch(text.substr(start, end - start), start == 0);
      ids.push_back(token->id);
      at += token->content.size();
      while (token->strips_right && at < text.size() && is_ascii_space(text[at])) ++at;
      start = at;
    }
    if (start < text.size()) stretch(text.substr(start), start == 0);
  }
};

/// One thread's scratch, with the words that it has lately merged.
class Bpe::Encoder {
 public:
  explicit Encoder(const Bpe& bpe) : bpe_(bpe), spec_(bpe.spec_) {}

  Ids encode(std::string_view text, bool opens) {
    using Prefix = BpeSpec::Prefix;
    Ids ids;
    bpe_.added_[0].split(text, ids, [&](std::string_view raw, bool is_first) {
      const std::string normal = bpe_.normalized(raw, opens || !is_first);
      bpe_.added_[1].split(normal, ids, [&](std::string_view stretch, bool is_first_here) {
        const bool at_start = is_first && is_first_here;
        const bool wants_mark = spec_.prefix == Prefix::unless_present
                                    ? opens || !at_start
                                    : spec_.prefix == Prefix::first_unless_present && opens && at_start;
        if (!wants_mark || stretch.starts_with(space_mark)) return split(stretch, 0, ids);
        split(std::string(space_mark).append(stretch), 0, ids);
      });
    });
    return ids;
  }

 private:
  struct Remembered {
    std::array<char, 30> word{};
    std::uint8_t word_size = 0;
    std::uint8_t id_count = 0;
    std::array<std::uint32_t, 8> ids{};
  };

  void split(std::string_view text, std::size_t stage, Ids& ids) {
    if (text.empty()) return;
    if (stage == bpe_.splitters_.size()) return add_word(text, ids);
    const Splitter& splitter = bpe_.splitters_[stage];
    for (std::size_t at = 0; at < text.size();) {
      const int status = pcre2_match(splitter.code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), at,
                                     PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, match_.get(), nullptr);
      if (status < PCRE2_ERROR_NOMATCH) throw std::runtime_error("the tokenizer's pattern gave up on a text");
      const std::span<const std::size_t, 2> found(pcre2_get_ovector_pointer(match_.get()), 2);
      const Span word = status < 0 ? Span{text.size(), text.size()} : Span{found[0], found[1]};
      if (splitter.keeps_gaps) split(text.substr(at, word.start - at), stage + 1, ids);
      split(word.of(text), stage + 1, ids);
      at = word.end;
    }
  }

  void add_word(std::string_view word, Ids& ids) {
    Remembered& slot = remembered_[std::hash<std::string_view>{}(word) % remembered_.size()];
    if (std::string_view(slot.word.data(), slot.word_size) == word) {
      ids.insert(ids.end(), slot.ids.begin(), slot.ids.begin() + slot.id_count);
      return;
    }
    const Ids merged = merge_word(word);
    ids.insert(ids.end(), merged.begin(), merged.end());
    if (word.size() > slot.word.size() || merged.size() > slot.ids.size()) return;
    slot.word_size = static_cast<std::uint8_t>(word.copy(slot.word.data(), word.size()));
    slot.id_count = static_cast<std::uint8_t>(merged.size());
    std::ranges::copy(merged, slot.ids.begin());
  }

  [[nodiscard]] Ids merge_word(std::string_view word) const {
    std::string spelt;
    if (spec_.is_byte_level) {
      for (const char byte : word) spelt += byte_spellings().at(static_cast<unsigned char>(byte));
      word = spelt;
    }
    Ids symbols;
    const auto add = [&](std::string_view piece) {
      const auto found = spec_.ids.find(piece);
      if (found != spec_.ids.end()) symbols.push_back(found->second);
      return found != spec_.ids.end();
    };
    if (spec_.ignores_merges && add(word)) return symbols;
    for (std::size_t at = 0; at < word.size(); at = text::character_at(word, at).end) {
      const std::string_view character = Span{at, text::character_at(word, at).end}.of(word);
      if (add(character)) continue;
      if (spec_.falls_back_to_bytes && std::ranges::all_of(character, add, fallback_piece)) continue;
      if (spec_.unknown && (!spec_.fuses_unknown || symbols.empty() || symbols.back() != *spec_.unknown)) {
        symbols.push_back(*spec_.unknown);
      }
    }
    merge_symbols(spec_, symbols);
    return symbols;
  }

  const Bpe& bpe_;
  const BpeSpec& spec_;
  std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match_{pcre2_match_data_create(1, nullptr),
                                                                             &pcre2_match_data_free};
  std::vector<Remembered> remembered_{std::size_t{1} << 16U};
};

Bpe::Bpe(const std::filesystem::path& file)
    : spec_(BpeSpec::load(file)),
      texts_(piece_texts(spec_)),
      splitters_(spec_.splits.begin(), spec_.splits.end()),
      added_(2) {
  for (BpeSpec::AddedToken token : spec_.added) {
    AddedTokens& tokens = added_[token.is_normalized ? 1 : 0];
    if (token.is_normalized) token.content = normalized(token.content, true);
    tokens.first_bytes.set(static_cast<unsigned char>(token.content[0]));
    tokens.longest_first.push_back(std::move(token));
  }
  for (AddedTokens& tokens : added_) {
    std::ranges::sort(tokens.longest_first, std::greater{}, [](const auto& token) { return token.content.size(); });
  }
}

Bpe::~Bpe() = default;

std::string Bpe::normalized(std::string_view text, bool opens) const {
  std::string normal = spec_.composes ? text::composed(text) : std::string(text);
  if (spec_.marks_spaces) normal = replaced(normal, " ", space_mark);
  if (spec_.prefix == BpeSpec::Prefix::every_stretch && opens) normal.insert(0, space_mark);
  return normal;
}

std::vector<std::uint32_t> Bpe::encode(std::string_view text, bool opens) const {
  return encoders_.lend([&] { return std::make_unique<Encoder>(*this); },
                        [&](Encoder& encoder) { return encoder.encode(text, opens); });
}

std::string_view Bpe::text_of(std::uint32_t id) const {
  return id < texts_.size() ? std::string_view(texts_[id]) : std::string_view();
}

}  // namespace evigate::corpus
