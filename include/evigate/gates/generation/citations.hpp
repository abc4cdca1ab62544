#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "evigate/gates/generation/hearing.hpp"

// The citation_entailment axis.
namespace evigate::gates::generation {

inline void fault_citation(Hearing& hearing, std::size_t claim, const Citation* citation, std::string code,
                           std::string message) {
  Finding finding{
      .code = std::move(code), .message = std::move(message), .claim = claim, .kind = FailureKind::citation_mismatch};
  if (citation != nullptr) {
    if (!citation->span.empty()) finding.span = citation->span;
    for (const std::size_t passage : citation->passages) finding.refs.push_back(hearing.in.bundle[passage].id);
  }
  hearing.find(Axis::citation_entailment, std::move(finding));
}

/// One of several citations that adds nothing: it has no authority, or no word in common with the claim.
inline void check_each_citation_counts(Hearing& hearing, const Heard& heard, const Judgement& by_cited) {
  for (const Citation& citation : hearing.claim_of(heard).citations) {
    const auto is_idle = [&](std::size_t passage) {
      return !hearing.is_usable(passage) || contains(by_cited.unrelated, passage);
    };
    // One given beside the text covers the whole answer, and need not bear on every claim.
    if (citation.span.empty() || citation.passages.empty() || !std::ranges::all_of(citation.passages, is_idle))
      continue;
    fault_citation(hearing, heard.claim, &citation, "citation_mismatch",
                   fmt::format("[{}] gives no support to this claim", citation.label));
  }
}

inline void check_cited_support(Hearing& hearing, const Heard& heard) {
  const std::vector<Citation>& citations = hearing.claim_of(heard).citations;
  const Judgement& judgement = heard.judgement;
  const auto resolved =
      std::ranges::find_if(citations, [](const Citation& citation) { return !citation.passages.empty(); });
  if (citations.empty() && hearing.in.policy.require_citations && judgement.verdict != Verdict::parametric) {
    fault_citation(hearing, heard.claim, nullptr, "citation_missing", "the policy requires a citation for this claim");
  }
  if (resolved == citations.end()) return;
  const Verdict by_cited = heard.by_cited ? heard.by_cited->verdict : Verdict::unsupported;
  if (heard.by_cited && by_cited == Verdict::supported) {
    hearing.mark(Axis::citation_entailment, AxisStatus::pass);
    check_each_citation_counts(hearing, heard, *heard.by_cited);
  } else if (judgement.verdict == Verdict::unverified) {
    hearing.mark(Axis::citation_entailment, AxisStatus::unverified);
  } else if (is_refuted(judgement.verdict)) {
    hearing.mark(Axis::citation_entailment, AxisStatus::fail);  // The claim's own finding says why.
  } else if (by_cited == Verdict::unverified) {
    hearing.find(Axis::citation_entailment, {.code = "citation_unverified",
                                             .message = "what it cites was not shown to support it",
                                             .severity = Severity::unverified,
                                             .claim = heard.claim});
  } else {
    const auto uncited = std::ranges::find_if(
        judgement.evidence, [&](const Evidence& evidence) { return !contains(heard.cited, evidence.passage); });
    const std::string instead = uncited == judgement.evidence.end()
                                    ? " by itself"
                                    : fmt::format("; it needs [{}]", hearing.in.bundle[uncited->passage].id);
    fault_citation(hearing, heard.claim, &*resolved, "citation_mismatch",
                   fmt::format("[{}] does not support this claim{}", resolved->label, instead));
  }
}

inline void check_citations(Hearing& hearing) {
  hearing.mark(Axis::citation_entailment, AxisStatus::not_required);
  for (std::size_t index = 0; index < hearing.in.claims.size(); ++index) {
    for (const Citation& citation : hearing.in.claims[index].citations) {
      if (citation.passages.empty()) {
        fault_citation(hearing, index, &citation, "citation_out_of_range",
                       fmt::format("[{}] names no passage of the bundle", citation.label));
      } else if (hearing.in.withheld[citation.passages[0]]) {
        hearing.mark(Axis::citation_entailment, AxisStatus::unverified);
      }
    }
  }
  for (const Heard& heard : hearing.heard) check_cited_support(hearing, heard);
}

}  // namespace evigate::gates::generation
