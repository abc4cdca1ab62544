#pragma once

#include <vector>

#include "evigate/core/case_result.hpp"

namespace evigate {

/// What the person who asked may be told. Where access is controlled, an answer that may not ship
/// shows nothing but that: any reason could tell a denied passage from an absent one.
inline CaseResult for_end_user(const CaseResult& result) {
  CaseResult view{.id = result.id, .outcome = result.outcome, .expected = result.expected};
  if (result.error) view.error = Error{result.error->code, "the answer could not be checked"};
  const bool is_controlled = result.gates[Gate::authorization] != GateStatus::skipped;
  if (is_controlled && !result.may_ship()) {
    if (!result.error) view.outcome = Outcome::reject;
    return view;
  }
  view.risk = result.risk;
  view.claims = result.claims;
  view.passage_ids = result.passage_ids;
  for (const Finding& finding : result.findings) {
    if (finding.gate == Gate::generation && finding.claim) view.findings.push_back(finding);
  }
  return view;
}

}  // namespace evigate
