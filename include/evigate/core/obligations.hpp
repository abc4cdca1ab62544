#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace evigate {

enum class Role : std::uint8_t { claim, evidence, policy, counterevidence, unknown, revision, trust_boundary };
constexpr auto names_of(Role /*unused*/) {
  return std::to_array<std::string_view>(
      {"claim", "evidence", "policy", "counterevidence", "unknown", "revision", "trust_boundary"});
}

struct Obligation {
  Role role = Role::evidence;
  std::string ref{};
  std::string revision{};  ///< The revision that the bundle must hold, if it matters.
};

enum class AbstainWhen : std::uint8_t { missing, present, conflict, unanswerable };
constexpr auto names_of(AbstainWhen /*unused*/) {
  return std::to_array<std::string_view>({"missing", "present", "conflict", "unanswerable"});
}

/// A state of the bundle in which the only right answer is to decline.
struct AbstainCondition {
  AbstainWhen when = AbstainWhen::missing;
  std::string ref{};  ///< For `missing` and `present`.
};

/// What a bundle must keep, written before it is compiled.
struct Obligations {
  std::string pack_revision{};
  std::vector<Obligation> required{};
  std::vector<AbstainCondition> abstain_if{};
  std::size_t min_independent_sources = 0;
};

/// Whether the obligations foresee a bundle without `ref`, and ask for a refusal then.
inline bool abstains_without(const Obligations& obligations, const std::string& ref) {
  return std::ranges::any_of(obligations.abstain_if, [&](const AbstainCondition& condition) {
    return condition.when == AbstainWhen::missing && condition.ref == ref;
  });
}

/// Whether a `missing` or `present` condition holds of a bundle.
template <class IsBundled>
bool abstention_is_due(const Obligations& obligations, IsBundled is_bundled) {
  return std::ranges::any_of(obligations.abstain_if, [&](const AbstainCondition& condition) {
    return condition.when == (is_bundled(condition.ref) ? AbstainWhen::present : AbstainWhen::missing);
  });
}

}  // namespace evigate
