#pragma once

#include <string>
#include <utility>

#include "evigate/gates/generation/abstention.hpp"
#include "evigate/gates/generation/citations.hpp"
#include "evigate/gates/generation/conflicts.hpp"
#include "evigate/gates/generation/hearing.hpp"
#include "evigate/gates/generation/reference.hpp"
#include "evigate/gates/generation/sources.hpp"
#include "evigate/gates/generation/support.hpp"

// Gate 4: did the model use the right source, properly?
namespace evigate::gates {
namespace generation {

inline void note_judge_bias(Hearing& hearing) {
  const std::string& generator = hearing.in.subject.generation.model_id;
  if (generator.empty()) return;
  const std::string family = ascii_lower(hearing.judge.identity().family);
  if (family.empty() || ascii_lower(generator).find(family) == std::string::npos) return;
  hearing.report.add({.code = "judge_shares_family",
                      .message = "the judge and the generator are of one family, and may share their mistakes",
                      .severity = Severity::note,
                      .kind = FailureKind::judge_bias});
}

inline Status hear(Hearing& hearing, const ClaimExtractor& extractor) {
  admit_claims(hearing);
  for (const auto step :
       {judge_support, check_conflicts, trace_failed_claims, allow_general_knowledge, doubt_general_knowledge}) {
    if (auto status = step(hearing); !status) return status;
  }
  report_support(hearing);
  check_citations(hearing);
  note_judge_bias(hearing);
  if (auto status = check_abstention(hearing); !status) return status;
  return check_reference(hearing, extractor);
}

}  // namespace generation

inline GenerationReport check_generation(const GenerationInput& input, const Judge& judge,
                                         const ClaimExtractor& extractor) {
  generation::Hearing hearing(input, judge);
  if (const Status status = generation::hear(hearing, extractor); !status) {
    hearing.report.interrupt(Gate::generation, status.error());
    for (const Axis axis : {Axis::context_faithfulness, Axis::citation_entailment, Axis::abstention}) {
      if (hearing.report.axes[axis] == AxisStatus::not_checked) hearing.mark(axis, AxisStatus::unverified);
    }
  }
  return std::move(hearing.report);
}

}  // namespace evigate::gates
