#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "judge/evidence.hpp"
#include "judge/reading.hpp"
#include "model/sequence.hpp"
#include "model/tokenizer.hpp"

namespace evigate::judge {

/// What the model is asked. An adapter has one head for each.
enum class Head : std::uint8_t { support, answerability, conflict };
constexpr auto names_of(Head /*unused*/) {
  return std::to_array<std::string_view>({"support", "answerability", "conflict"});
}

/// Tells the model what word matching already knows of a token. The first token carries the head.
enum class Mark : std::uint8_t {
  none,
  evidence_in_claim,
  lead,
  lead_not_in_evidence,
  function_word,
  word_in_evidence,
  word_elsewhere,
  word_in_question,
  word_nowhere,
  name_nowhere,
  quantity_in_evidence,
  quantity_elsewhere,
  quantity_nowhere,
  first_head,
};
inline constexpr std::size_t mark_count = static_cast<std::size_t>(Mark::first_head) + names_of(Head{}).size();

inline constexpr std::size_t feature_count = 18;
/// Changes with the meaning of marks or features, since an adapter is fitted to them.
inline constexpr std::string_view probe_format = "1";

/// One pass through the model: `[CLS] evidence [SEP] lead claim [SEP]`.
struct Probe {
  Head head = Head::support;
  model::Sequence sequence;
  std::vector<Span> claim_tokens;  ///< In the statement's text.
  std::array<float, feature_count> features{};
};

Probe make_probe(const model::Tokenizer& tokenizer, const Reading& reading, const Query& query,
                 const Selection& selection, Head head, std::size_t claim_count);

/// The logarithm of the claim count, which stops growing at a paragraph's worth, so that padding
/// an answer cannot hide a false claim.
double length_allowance(std::size_t claim_count);

}  // namespace evigate::judge
