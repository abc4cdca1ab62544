#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/core/pack_index.hpp"
#include "evigate/policy/access_rules.hpp"
#include "evigate/ports/authorizer.hpp"

namespace evigate {

/// Something to be used: a pack item by its id, or a passage.
struct Resource {
  const std::string* id;
  const Access* own_labels = nullptr;  ///< With a pack item of this id, they only narrow the item's.
};

struct AccessDecision {
  std::string ref;
  Action action;
  AccessReason reason;
  std::optional<Instant> expires;  ///< When the principal, its grant or a label runs out.
};

inline Resource resource_of(const Passage& passage) {
  return {&passage.item_id(), passage.access ? &*passage.access : nullptr};
}

inline std::vector<Resource> resources_of(std::span<const Passage> passages) {
  std::vector<Resource> resources;
  resources.reserve(passages.size());
  for (const Passage& passage : passages) resources.push_back(resource_of(passage));
  return resources;
}

/// Whether a passage, its item or an ancestor of that has labels.
inline bool needs_principal(const Passage& passage, const PackIndex* pack) {
  if (passage.access) return true;
  const PackItem* item = pack == nullptr ? nullptr : pack->find(passage.item_id());
  if (item == nullptr) return false;
  const auto has_labels = [](const PackItem* each) { return each->access.has_value(); };
  return has_labels(item) ||
         std::ranges::any_of(pack->ancestors(*item, [](const PackItem&) { return false; }), has_labels);
}

/// What one principal may use at one time. The pre-filter, the gate and the re-check at
/// disclosure all ask here, so they cannot disagree. Its arguments must outlive it.
class Clearance {
 public:
  /// With an `outside` decider, that grants and the labels only narrow.
  Clearance(const AccessRules& rules, const Principal& principal, const PackIndex* pack, Instant now,
            const Authorizer* outside = nullptr, Deadline deadline = {})
      : subject_(rules, principal, now),
        principal_(&principal),
        pack_(pack),
        outside_(outside),
        now_(now),
        deadline_(deadline) {}

  /// One reason for each resource, in order.
  [[nodiscard]] Result<std::vector<AccessReason>> decide(std::span<const Resource> resources, Action action) const {
    std::vector<AccessReason> reasons;
    reasons.reserve(resources.size());
    Referrals referrals;
    for (const Resource& resource : resources) {
      const std::size_t referred = referrals.requests.size();
      reasons.push_back(decide_locally(resource, action, referrals.requests));
      if (reasons.back() != AccessReason::allowed) referrals.requests.resize(referred);
      referrals.owners.resize(referrals.requests.size(), reasons.size() - 1);
    }
    if (referrals.requests.empty()) return reasons;
    const auto decisions = outside_->decide(*principal_, referrals.requests, now_, deadline_);
    if (!decisions) return decisions.error();
    if (decisions->size() != referrals.requests.size()) {
      return Error{ErrorCode::dependency, "the authorizer did not give one decision for each request"};
    }
    for (std::size_t i = 0; i < decisions->size(); ++i) {
      if (!(*decisions)[i]) reasons[referrals.owners[i]] = AccessReason::denied_by_authorizer;
    }
    return reasons;
  }

  /// The pre-filter before ranking, and the re-check before a source is opened or shared: the
  /// passages on which the action is allowed.
  [[nodiscard]] Result<Bundle> filter(Bundle passages, Action action = Action::read) const {
    const auto reasons = decide(resources_of(passages), action);
    if (!reasons) return reasons.error();
    Bundle allowed;
    for (std::size_t i = 0; i < passages.size(); ++i) {
      if ((*reasons)[i] == AccessReason::allowed) allowed.push_back(std::move(passages[i]));
    }
    return allowed;
  }

  /// Whether the resource may be in this principal's bundle: it may be read, and all that is also needed.
  [[nodiscard]] Result<bool> may_bundle(Resource resource) const {
    std::vector<Action> actions = principal_->also_needs;
    actions.push_back(Action::read);
    for (const Action action : actions) {
      const auto reasons = decide(std::array{resource}, action);
      if (!reasons) return reasons.error();
      if (reasons->front() != AccessReason::allowed) return false;
    }
    return true;
  }

  [[nodiscard]] std::optional<Instant> expiry(Resource resource) const {
    std::optional<Instant> first =
        earlier(principal_->expires, principal_->grant ? principal_->grant->expires : std::nullopt);
    if (resource.own_labels != nullptr) first = earlier(first, resource.own_labels->expires);
    const PackItem* item = pack_ == nullptr ? nullptr : pack_->find(*resource.id);
    if (item != nullptr && item->access) first = earlier(first, item->access->expires);
    return item != nullptr && item->declassified ? earlier(first, item->declassified->expires) : first;
  }

 private:
  struct Referrals {
    std::vector<AccessRequest> requests;
    std::vector<std::size_t> owners;  ///< The resource that each request is for.
  };

  AccessReason check_labels(const std::string& id, const Access* labels, Action action,
                            std::vector<AccessRequest>& referred) const {
    if (subject_.is_revoked(id)) return AccessReason::resource_revoked;
    if (outside_ == nullptr) return subject_.granted_by(labels, action);
    referred.push_back({id, action, labels});
    return subject_.narrowed_by(labels, action);
  }

  AccessReason decide_locally(const Resource& resource, Action action, std::vector<AccessRequest>& referred) const {
    if (const AccessReason reason = subject_.standing(*resource.id, action); reason != AccessReason::allowed)
      return reason;
    const PackItem* item = pack_ == nullptr ? nullptr : pack_->find(*resource.id);
    if (item == nullptr) return check_labels(*resource.id, resource.own_labels, action, referred);

    const auto check_item = [&](const PackItem& each) {
      return check_labels(each.id, each.access ? &*each.access : nullptr, action, referred);
    };
    for (const AccessReason reason : {check_item(*item), subject_.narrowed_by(resource.own_labels, action)}) {
      if (reason != AccessReason::allowed) return reason;
    }
    const auto is_declassified = [&](const PackItem& each) {
      return each.declassified && !each.declassified->reviewer.empty() && now_ < each.declassified->expires;
    };
    // An ancestor that the pack lacks has labels that we cannot know.
    const auto hides_a_parent = [&](const PackItem& each) {
      return !is_declassified(each) &&
             std::ranges::any_of(each.derived_from, [&](const std::string& id) { return pack_->find(id) == nullptr; });
    };
    bool is_incomplete = hides_a_parent(*item);
    for (const PackItem* ancestor : pack_->ancestors(*item, is_declassified)) {
      if (check_item(*ancestor) != AccessReason::allowed) return AccessReason::ancestor_denied;
      is_incomplete = is_incomplete || hides_a_parent(*ancestor);
    }
    return is_incomplete ? AccessReason::ancestor_unknown : AccessReason::allowed;
  }

  AccessRules::Subject subject_;
  const Principal* principal_;
  const PackIndex* pack_;
  const Authorizer* outside_;
  Instant now_;
  Deadline deadline_;
};

}  // namespace evigate
