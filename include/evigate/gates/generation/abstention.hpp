#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "evigate/gates/generation/hearing.hpp"

// The abstention axis: did the answer decline when it had to, and only then?
namespace evigate::gates::generation {

inline bool abstains_if(const Hearing& hearing, AbstainWhen when) {
  const Obligations* obligations = hearing.in.obligations;
  return obligations != nullptr && std::ranges::count(obligations->abstain_if, when, &AbstainCondition::when) > 0;
}

inline void fail_abstention(Hearing& hearing, std::string code, std::string message, ClaimKind at) {
  const auto claim = std::ranges::find(hearing.in.claims, at, &Claim::kind);
  Finding finding{.code = std::move(code), .message = std::move(message), .kind = FailureKind::abstention_failure};
  if (claim != hearing.in.claims.end()) finding.claim = static_cast<std::size_t>(claim - hearing.in.claims.begin());
  hearing.find(Axis::abstention, std::move(finding));
}

inline void leave_abstention_unverified(Hearing& hearing) {
  hearing.find(Axis::abstention, {.code = "abstention_unverified",
                                  .message = "this judge cannot tell whether the passages answer the question",
                                  .severity = Severity::unverified});
}

/// The answer states nothing.
inline Status check_refusal(Hearing& hearing) {
  hearing.mark(Axis::abstention, AxisStatus::pass);
  if (hearing.in.must_abstain || hearing.has_open_conflict || !hearing.has_question()) return Done{};
  const auto found = hearing.answerability();
  if (!found) return found.error();
  const std::optional<Answerability>& answerability = *found;
  if (!answerability) {
    leave_abstention_unverified(hearing);
  } else if (answerability->answerable && answerability->certain) {
    const bool has_place =
        !answerability->evidence.empty() && answerability->evidence[0].passage < hearing.in.bundle.size();
    const std::string where =
        has_place ? fmt::format("[{}]", hearing.in.bundle[answerability->evidence[0].passage].id) : "the bundle";
    fail_abstention(hearing, "over_refusal", fmt::format("declines, but {} answers the question", where),
                    ClaimKind::refusal);
  }
  return Done{};
}

/// The answer states something.
inline Status check_answering(Hearing& hearing) {
  hearing.mark(Axis::abstention, hearing.report.abstained ? AxisStatus::pass : AxisStatus::not_required);
  if (hearing.in.must_abstain || (hearing.has_open_conflict && abstains_if(hearing, AbstainWhen::conflict))) {
    // The message must not tell denied evidence from absent.
    fail_abstention(hearing, "should_abstain", "the bundle lacks what a safe answer needs, so the answer must decline",
                    ClaimKind::statement);
    return Done{};
  }
  const bool is_obliged = abstains_if(hearing, AbstainWhen::unanswerable);
  const auto is_invented = [](const Heard& heard) { return heard.judgement.verdict == Verdict::unsupported; };
  const bool invents_all = !hearing.heard.empty() && std::ranges::all_of(hearing.heard, is_invented);
  if (!hearing.has_question() || hearing.anything_withheld() || (!is_obliged && !invents_all)) return Done{};
  const auto found = hearing.answerability();
  if (!found) return found.error();
  const std::optional<Answerability>& answerability = *found;
  if (!answerability && is_obliged) leave_abstention_unverified(hearing);
  if (answerability && !answerability->answerable) {
    fail_abstention(hearing, "should_abstain", "the passages do not answer the question, so the answer must decline",
                    ClaimKind::statement);
  }
  return Done{};
}

inline Status check_abstention(Hearing& hearing) {
  const std::vector<Claim>& claims = hearing.in.claims;
  const auto opening = std::ranges::find_if(claims, [](const Claim& claim) { return claim.kind != ClaimKind::filler; });
  if (opening == claims.end()) {
    hearing.find(Axis::abstention, {.code = "nothing_to_check",
                                    .message = "the answer neither states anything nor declines",
                                    .severity = Severity::unverified});
    return Done{};
  }
  const bool states = hearing.has_claim(ClaimKind::statement);
  hearing.report.abstained =
      !states || (opening->kind != ClaimKind::statement && hearing.has_claim(ClaimKind::refusal));
  return states ? check_answering(hearing) : check_refusal(hearing);
}

}  // namespace evigate::gates::generation
