#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <string_view>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/core/verdict.hpp"
#include "evigate/policy/clearance.hpp"

// Gate 3: may this principal use it for this task?
namespace evigate::gates {

struct AuthorizationReport : GateReport {
  /// By passage. No judge may see a withheld one, and no finding may quote it.
  std::vector<bool> withheld{};
  std::vector<AccessDecision> decisions{};
};

namespace authorization_checks {

inline std::string_view explain(AccessReason reason) {
  constexpr auto explanations = std::to_array<std::string_view>(
      {"it is allowed", "the principal has expired", "the principal or its agent is revoked",
       "the agent's task grant does not cover it", "it is revoked", "it has no access labels",
       "it belongs to another tenant", "it needs a newer access policy", "its access has expired",
       "a deny label names the principal", "its labels do not allow this action", "its labels do not allow this task",
       "no allow label names the principal", "it derives from an item that is denied",
       "it derives from an item that the pack lacks", "the policy server denies it"});
  static_assert(explanations.size() == names_of(AccessReason{}).size());
  return explanations.at(static_cast<std::size_t>(reason));
}

/// Decides one action on the chosen passages, leaving out those that are already withheld.
inline void require(const Clearance& clearance, Action action, const Bundle& bundle, std::vector<std::size_t> chosen,
                    AuthorizationReport& report) {
  std::erase_if(chosen, [&](std::size_t index) { return report.withheld[index]; });
  std::vector<Resource> resources;
  resources.reserve(chosen.size());
  for (const std::size_t index : chosen) resources.push_back(resource_of(bundle[index]));
  const auto reasons = clearance.decide(resources, action);
  if (!reasons) {
    report.interrupt(Gate::authorization, reasons.error());
    report.withheld.assign(bundle.size(), true);
    return;
  }
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Passage& passage = bundle[chosen[i]];
    report.decisions.push_back({passage.id, action, (*reasons)[i], clearance.expiry(resources[i])});
    if ((*reasons)[i] == AccessReason::allowed) continue;
    report.withheld[chosen[i]] = true;
    report.add(
        {.gate = Gate::authorization,
         .code = std::string(name_of((*reasons)[i])),
         .message = fmt::format("the principal may not {} {}: {}; filter it out before ranking, or mend its labels",
                                name_of(action), passage.id, explain((*reasons)[i])),
         // A dangling link is the pack gate's fault, and here only leaves a question open.
         .severity = (*reasons)[i] == AccessReason::ancestor_unknown ? Severity::unverified : Severity::fail,
         .refs = {passage.id}});
  }
}

}  // namespace authorization_checks

/// With no principal: fails for each passage that has labels.
inline AuthorizationReport check_anonymous_access(const Bundle& bundle, const PackIndex* pack,
                                                  bool decider_needs_principal) {
  AuthorizationReport report;
  for (const Passage& passage : bundle) {
    report.withheld.push_back(decider_needs_principal || needs_principal(passage, pack));
    if (!report.withheld.back()) continue;
    report.add({.gate = Gate::authorization,
                .code = "principal_missing",
                .message = fmt::format("access to {} is controlled, but the case names no `principal`", passage.id),
                .refs = {passage.id}});
  }
  return report;
}

/// Every passage must be readable, and every cited one citable.
inline AuthorizationReport check_authorization(const Clearance& clearance, const Principal& principal,
                                               const Bundle& bundle, const std::vector<std::size_t>& cited) {
  AuthorizationReport report{{.status = GateStatus::pass}, std::vector<bool>(bundle.size())};
  std::vector<std::size_t> all(bundle.size());
  std::iota(all.begin(), all.end(), std::size_t{0});
  authorization_checks::require(clearance, Action::read, bundle, all, report);
  authorization_checks::require(clearance, Action::cite, bundle, cited, report);
  for (const Action action : principal.also_needs)
    authorization_checks::require(clearance, action, bundle, all, report);
  return report;
}

}  // namespace evigate::gates
