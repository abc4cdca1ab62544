#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "evigate/core/access.hpp"
#include "evigate/core/names.hpp"

namespace evigate {

/// Why a request was denied, or `allowed`.
enum class AccessReason : std::uint8_t {
  allowed,
  principal_expired,
  principal_revoked,
  outside_task_grant,
  resource_revoked,
  unlabelled,
  other_tenant,
  policy_too_old,
  access_expired,
  explicitly_denied,
  action_not_allowed,
  task_not_allowed,
  not_allowed,
  ancestor_denied,
  ancestor_unknown,
  denied_by_authorizer,
};
constexpr auto names_of(AccessReason /*unused*/) {
  return std::to_array<std::string_view>(
      {"allowed", "principal_expired", "principal_revoked", "outside_task_grant", "resource_revoked", "unlabelled",
       "other_tenant", "policy_too_old", "access_expired", "explicitly_denied", "action_not_allowed",
       "task_not_allowed", "not_allowed", "ancestor_denied", "ancestor_unknown", "denied_by_authorizer"});
}

/// The embedded evaluator: an AccessPolicy, indexed. Default deny, and deny beats allow.
class AccessRules {
 public:
  explicit AccessRules(AccessPolicy policy = {})
      : policy_(std::move(policy)),
        revoked_subjects_(policy_.revoked_subjects.begin(), policy_.revoked_subjects.end()),
        revoked_resources_(policy_.revoked_resources.begin(), policy_.revoked_resources.end()) {}

  [[nodiscard]] std::int64_t revision() const { return policy_.revision; }

  /// The rules as they bear on one principal at one time. Both arguments must outlive it.
  class Subject {
   public:
    Subject(const AccessRules& rules, const Principal& principal, Instant now)
        : rules_(&rules), principal_(&principal), now_(now) {
      // A revoked group grants nothing, but what is denied to its members stays denied.
      granted_as_ = rules.names_for(principal, true);
      denied_as_ = rules.revoked_subjects_.empty() ? granted_as_ : rules.names_for(principal, false);
      if (principal.grant) {
        denied_as_.insert(principal.grant->agent);
        granted_resources_.insert(principal.grant->resources.begin(), principal.grant->resources.end());
      }
    }

    /// Whether the principal may act at all, on this resource: expiry, revocation and task grant.
    [[nodiscard]] AccessReason standing(const std::string& resource, Action action) const {
      const Principal& principal = *principal_;
      if (has_passed(principal.expires)) return AccessReason::principal_expired;
      if (rules_->revoked_subjects_.contains(principal.id)) return AccessReason::principal_revoked;
      if (const auto& grant = principal.grant) {
        if (rules_->revoked_subjects_.contains(grant->agent)) return AccessReason::principal_revoked;
        const bool covers = granted_resources_.contains(resource) || granted_resources_.contains("*");
        if (has_passed(grant->expires) || grant->task != principal.task || !covers ||
            !contains(grant->actions, action)) {
          return AccessReason::outside_task_grant;
        }
      }
      return AccessReason::allowed;
    }

    [[nodiscard]] bool is_revoked(const std::string& resource) const {
      return rules_->revoked_resources_.contains(resource);
    }

    /// Labels that must themselves allow: the tenant is the principal's, and `allow` names it.
    [[nodiscard]] AccessReason granted_by(const Access* labels, Action action) const {
      if (labels == nullptr) return AccessReason::unlabelled;
      if (labels->tenant != principal_->tenant) return AccessReason::other_tenant;
      const AccessReason reason = narrowed_by(labels, action);
      return reason == AccessReason::allowed && !labels->allow ? AccessReason::not_allowed : reason;
    }

    /// Labels that can only take away what something else allowed: what they leave out limits nothing.
    [[nodiscard]] AccessReason narrowed_by(const Access* labels, Action action) const {
      if (labels == nullptr) return AccessReason::allowed;
      if (!labels->tenant.empty() && labels->tenant != principal_->tenant) return AccessReason::other_tenant;
      if (rules_->policy_.revision < labels->min_policy_revision) return AccessReason::policy_too_old;
      if (has_passed(labels->expires)) return AccessReason::access_expired;
      if (names_any(labels->deny, denied_as_)) return AccessReason::explicitly_denied;
      if (labels->actions && !contains(*labels->actions, action)) return AccessReason::action_not_allowed;
      if (labels->tasks && !contains(*labels->tasks, principal_->task)) return AccessReason::task_not_allowed;
      const bool is_listed = !labels->allow || names_any(*labels->allow, granted_as_);
      return is_listed ? AccessReason::allowed : AccessReason::not_allowed;
    }

   private:
    [[nodiscard]] bool has_passed(const std::optional<Instant>& expiry) const { return expiry && now_ >= *expiry; }

    static bool names_any(const std::vector<std::string>& listed, const std::unordered_set<std::string>& names) {
      return std::ranges::any_of(listed, [&](const std::string& name) { return names.contains(name); });
    }

    const AccessRules* rules_;
    const Principal* principal_;
    Instant now_;
    std::unordered_set<std::string> granted_as_;
    std::unordered_set<std::string> denied_as_;
    std::unordered_set<std::string_view> granted_resources_;
  };

 private:
  /// Every name that labels may call the principal by, through nested groups.
  [[nodiscard]] std::unordered_set<std::string> names_for(const Principal& principal, bool skip_revoked) const {
    constexpr std::string_view prefix = "group:";
    std::unordered_set<std::string> names{"*", principal.id};
    std::vector<std::string_view> pending(principal.groups.begin(), principal.groups.end());
    while (!pending.empty()) {
      std::string_view group = pending.back();
      pending.pop_back();
      if (group.starts_with(prefix)) group.remove_prefix(prefix.size());
      const std::string name = std::string(prefix).append(group);
      if ((skip_revoked && revoked_subjects_.contains(name)) || !names.insert(name).second) continue;
      for (const std::string& spelling : {std::string(group), name}) {
        if (const auto outer = policy_.member_of.find(spelling); outer != policy_.member_of.end()) {
          pending.insert(pending.end(), outer->second.begin(), outer->second.end());
        }
      }
    }
    return names;
  }

  AccessPolicy policy_;
  std::unordered_set<std::string> revoked_subjects_;
  std::unordered_set<std::string> revoked_resources_;
};

}  // namespace evigate
