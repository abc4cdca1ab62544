#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace evigate {

enum class TaskClass : std::uint8_t { context_only, parametric_required, mixed, unresolved_conflict, automatic };
constexpr auto names_of(TaskClass /*unused*/) {
  return std::to_array<std::string_view>(
      {"context-only", "parametric-required", "mixed", "unresolved-conflict", "auto"});
}

enum class UnresolvedAction : std::uint8_t { abstain, escalate };
constexpr auto names_of(UnresolvedAction /*unused*/) {
  return std::to_array<std::string_view>({"abstain", "escalate"});
}

/// Which sources may decide an answer: a case's `task_knowledge_requirement`.
struct AuthorityPolicy {
  TaskClass task_class = TaskClass::context_only;
  std::string version{};
  std::vector<std::string> allowed_sources{};  ///< Empty: every class that is not prohibited.
  std::vector<std::string> prohibited_sources{};
  std::vector<std::string> authority_order{};  ///< Highest first.
  UnresolvedAction unresolved_action = UnresolvedAction::abstain;
  bool require_citations = false;
};

}  // namespace evigate
