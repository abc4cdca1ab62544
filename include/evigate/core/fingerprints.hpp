#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "evigate/core/case.hpp"
#include "evigate/core/hash.hpp"

// A case's parts in forms that are equal exactly when the parts are.
namespace evigate {

/// Plain, so that runs on different machines pair up. Whoever holds the exact bundle can confirm it.
inline std::string bundle_hash(const Bundle& bundle) {
  Digest digest;
  for (const Passage& passage : bundle) {
    digest.add_field(passage.id).add_field(passage.revision).add_field(passage.source_class).add_field(passage.text);
  }
  return "sha256:" + digest.hex();
}

inline double rounded_risk(double risk) { return std::round(risk * 1e4) / 1e4; }

/// Empty with no principal. It is raw text, to be hashed under a key.
inline std::string principal_scope(const Case& subject) {
  if (!subject.principal) return "";
  const Principal& principal = *subject.principal;
  nlohmann::json scope = {principal.id, principal.tenant, std::set(principal.groups.begin(), principal.groups.end()),
                          principal.task};
  if (const auto& grant = principal.grant)
    scope.push_back({grant->agent, grant->task, grant->resources, grant->actions});
  return scope.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Plain, like the question's hash in a result, so that runs on different machines can be compared.
inline std::string access_hash(const Case& subject, const std::vector<bool>& withheld) {
  Digest digest;
  digest.add_field(principal_scope(subject));
  for (std::size_t i = 0; i < withheld.size(); ++i) {
    if (withheld[i]) digest.add(big_endian(i));
  }
  return "sha256:" + digest.hex();
}

/// A digest of all that the gates read and that a receipt has no field of its own for.
inline std::string other_inputs(const Case& subject, const Obligations* obligations) {
  using Json = nlohmann::json;
  const auto given = [](const auto& value) { return value ? Json(*value) : Json(); };
  const auto time = [](const std::optional<Instant>& instant) {
    return instant ? Json(instant->time_since_epoch().count()) : Json();
  };
  Json all = Json::array({given(subject.reference), given(subject.retrieved)});
  for (const GivenCitation& citation : subject.citations)
    all.push_back({"citation", citation.ref, citation.span.value_or(Span{}).start, citation.span.value_or(Span{}).end});
  for (const Turn& turn : subject.history)
    all.push_back({"turn", turn.question, turn.answer, bundle_hash(turn.contexts)});
  for (const Passage& passage : subject.contexts) {
    all.push_back({"passage", passage.item, passage.source, time(passage.valid_from), passage.scope});
    if (const auto& labels = passage.access) {
      all.push_back({labels->tenant, given(labels->allow), labels->deny, given(labels->actions), given(labels->tasks),
                     time(labels->expires), labels->min_policy_revision});
    }
  }
  if (const auto& principal = subject.principal) {
    all.push_back({"principal", time(principal->expires), principal->also_needs,
                   time(principal->grant.value_or(TaskGrant{}).expires)});
  }
  if (obligations != nullptr) {
    all.push_back({"obligations", obligations->pack_revision, obligations->min_independent_sources});
    for (const Obligation& each : obligations->required) all.push_back({each.role, each.ref, each.revision});
    for (const AbstainCondition& each : obligations->abstain_if) all.push_back({each.when, each.ref});
  }
  return sha256_hex(all.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace evigate
