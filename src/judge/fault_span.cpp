#include "judge/fault_span.hpp"

#include <algorithm>
#include <cmath>

namespace evigate::judge {

std::optional<Span> fault_span(const Query& query, const Probe& probe, const Score& score) {
  if (score.token_logits.empty()) return std::nullopt;
  const auto chance = [](float logit) { return 1 / (1 + std::exp(-logit)); };
  const float bar = 0.5F * chance(std::ranges::max(score.token_logits));
  // The run of tokens that most exceeds the bar in sum: it bridges small words, not whole clauses.
  Span best{};
  float best_sum = 0;
  float sum = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < score.token_logits.size(); ++i) {
    if (sum <= 0) {
      sum = 0;
      first = i;
    }
    sum += chance(score.token_logits[i]) - bar;
    if (sum > best_sum) {
      best_sum = sum;
      best = {probe.claim_tokens[first].start, probe.claim_tokens[i].end};
    }
  }
  std::optional<Span> words;
  for (const text::Term& term : query.terms) {
    if (term.span.overlaps(best)) words = Span{words.value_or(term.span).start, term.span.end};
  }
  return words;
}

}  // namespace evigate::judge
