#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/time.hpp"

namespace evigate {

enum class Action : std::uint8_t { read, cite, open_source, share };
constexpr auto names_of(Action /*unused*/) {
  return std::to_array<std::string_view>({"read", "cite", "open_source", "share"});
}

/// The labels on a pack item or passage. Subjects are principal ids, `group:NAME` or `*`.
struct Access {
  std::string tenant{};
  std::optional<std::vector<std::string>> allow{};  ///< Absent: grants nothing and narrows nothing.
  std::vector<std::string> deny{};
  std::optional<std::vector<Action>> actions{};     ///< Absent: every action.
  std::optional<std::vector<std::string>> tasks{};  ///< Absent: every task.
  std::optional<Instant> expires{};
  std::int64_t min_policy_revision = 0;
};

/// What an agent was given for one task. It can only cut its user's rights down.
struct TaskGrant {
  std::string agent{};
  std::string task{};
  std::vector<std::string> resources{};  ///< Item or passage ids, or `*`.
  std::vector<Action> actions{Action::read, Action::cite};
  std::optional<Instant> expires{};
};

/// Who the answer is for. The host authenticates; we take this as true.
struct Principal {
  std::string id{};
  std::string tenant{};
  std::vector<std::string> groups{};
  std::string task{};
  std::optional<Instant> expires{};
  std::optional<TaskGrant> grant{};  ///< Present when an agent acts for this user.
  std::vector<Action> also_needs{};  ///< Actions on the bundle beyond reading and citing it.
};

/// The operator's side of authorization.
struct AccessPolicy {
  std::int64_t revision = 0;
  std::map<std::string, std::vector<std::string>> member_of{};  ///< A group, and the groups that it is in.
  std::vector<std::string> revoked_subjects{};                  ///< Principal ids, agents or `group:NAME`.
  std::vector<std::string> revoked_resources{};
};

}  // namespace evigate
