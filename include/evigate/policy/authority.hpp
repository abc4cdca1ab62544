#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <compare>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "evigate/core/case.hpp"
#include "evigate/core/hash.hpp"
#include "evigate/core/names.hpp"
#include "evigate/core/task.hpp"

namespace evigate {

/// A source class with this in its name stands for the model's own knowledge.
inline bool is_parametric_class(std::string_view source_class) {
  return source_class.find("parametric") != std::string_view::npos;
}

inline bool allows_source(const AuthorityPolicy& policy, const std::string& source_class) {
  return !contains(policy.prohibited_sources, source_class) &&
         (policy.allowed_sources.empty() || contains(policy.allowed_sources, source_class));
}

/// The class under which general knowledge may be used, if it may.
inline std::optional<std::string> general_knowledge_class(const AuthorityPolicy& policy) {
  if (policy.task_class != TaskClass::parametric_required && policy.task_class != TaskClass::mixed) return std::nullopt;
  for (const auto* listed : {&policy.allowed_sources, &policy.authority_order}) {
    for (const std::string& source_class : *listed) {
      if (is_parametric_class(source_class) && allows_source(policy, source_class)) return source_class;
    }
  }
  const bool left_out = policy.task_class == TaskClass::mixed && !policy.allowed_sources.empty();
  if (left_out || std::ranges::any_of(policy.prohibited_sources, is_parametric_class)) return std::nullopt;
  return "parametric";
}

/// Lower is higher authority. A class that is not listed ranks below all that are.
inline std::size_t authority_rank(const AuthorityPolicy& policy, const std::string& source_class) {
  return static_cast<std::size_t>(std::ranges::find(policy.authority_order, source_class) -
                                  policy.authority_order.begin());
}

/// Which of two passages that disagree should be followed, and on what ground.
struct Precedence {
  const Passage* winner = nullptr;  ///< Null: a tie.
  std::string_view ground{};
};

inline Precedence precedence(const AuthorityPolicy& policy, const Passage& a, const Passage& b) {
  if (policy.task_class == TaskClass::unresolved_conflict) return {};
  const auto prefer = [&](bool a_wins, bool b_wins, std::string_view ground) {
    return a_wins == b_wins ? Precedence{} : Precedence{a_wins ? &a : &b, ground};
  };
  const std::size_t rank_a = authority_rank(policy, a.source_class);
  const std::size_t rank_b = authority_rank(policy, b.source_class);
  const Precedence by_authority = prefer(rank_a < rank_b, rank_b < rank_a, "has higher authority");
  const bool dated = a.valid_from && b.valid_from;
  const Precedence by_recency =
      prefer(dated && a.valid_from > b.valid_from, dated && b.valid_from > a.valid_from, "is newer");
  const auto within = [](const Passage& narrow, const Passage& wide) {
    return std::ranges::all_of(wide.scope, [&](const std::string& tag) { return contains(narrow.scope, tag); });
  };
  const Precedence by_scope = prefer(within(a, b), within(b, a), "has the narrower scope");
  const bool recency_first = policy.task_class == TaskClass::context_only;
  for (const Precedence& step :
       {recency_first ? by_recency : by_authority, recency_first ? by_authority : by_recency, by_scope}) {
    if (step.winner != nullptr) return step;
  }
  return {};
}

/// What makes a policy contradict itself, if anything does.
inline std::optional<std::string> find_policy_fault(const AuthorityPolicy& policy) {
  for (const std::string& source : policy.allowed_sources) {
    if (contains(policy.prohibited_sources, source)) return fmt::format("{} is both allowed and prohibited", source);
  }
  for (const std::string& source : policy.authority_order) {
    if (!allows_source(policy, source)) return fmt::format("{} is in authority_order but is not allowed", source);
    if (std::ranges::count(policy.authority_order, source) > 1)
      return fmt::format("{} is in authority_order twice", source);
  }
  return std::nullopt;
}

/// Changes whenever the policy's rules do.
inline std::string policy_hash(const AuthorityPolicy& policy) {
  Digest digest;
  digest.add_field(name_of(policy.task_class))
      .add_field(name_of(policy.unresolved_action))
      .add_field(policy.require_citations ? "cite" : "");
  for (const auto* list : {&policy.allowed_sources, &policy.prohibited_sources, &policy.authority_order}) {
    digest.add_field(std::to_string(list->size()));
    for (const std::string& source : *list) digest.add_field(source);
  }
  return "sha256:" + digest.hex();
}

}  // namespace evigate
