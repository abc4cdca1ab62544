#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "evigate/core/case.hpp"

namespace evigate {

/// What the operator sets. A case cannot loosen it: a block given here wins over the case's.
struct Settings {
  std::shared_ptr<const PackIndex> pack{};
  std::optional<AuthorityPolicy> policy{};
  std::optional<Obligations> obligations{};
  AccessPolicy access{};
  std::vector<Gate> require_gates{};                    ///< These are `unverified` where they would be `skipped`.
  std::optional<std::chrono::milliseconds> deadline{};  ///< For each case.

  [[nodiscard]] AuthorityPolicy policy_for(const Case& subject) const {
    return policy.value_or(subject.policy.value_or(AuthorityPolicy{}));
  }
};

}  // namespace evigate
