#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evigate/core/identity.hpp"
#include "evigate/core/result.hpp"
#include "evigate/core/task.hpp"
#include "evigate/core/time.hpp"
#include "evigate/core/verdict.hpp"

namespace evigate {

/// What the four gates made of one case. Offsets are bytes.
struct CaseResult {
  std::string id{};
  Outcome outcome = Outcome::error;
  /// The calibrated chance that the answer holds an unsupported claim. Absent if no claim was judged.
  std::optional<double> risk{};
  EnumMap<Gate, GateStatus> gates{};
  EnumMap<Axis, AxisStatus> axes{};
  std::vector<ClaimResult> claims{};
  std::vector<Finding> findings{};
  std::optional<Error> error{};
  std::optional<Outcome> expected{};

  std::vector<std::string> passage_ids{};  ///< What each Evidence::passage is called.
  bool withheld = false;                   ///< The answer was made from text that its reader may not see.
  Instant now{};
  AuthorityPolicy policy{};  ///< As applied: never `auto`.
  bool class_was_inferred = false;
  std::string pack_revision{};
  std::string pack_hash{};
  std::string bundle_hash{};
  std::string access_hash{};  ///< Of the principal's scope, and of which passages it was denied.
  std::string receipt_id{};
  Identity judge{};

  [[nodiscard]] bool may_ship() const { return outcome == Outcome::accept || outcome == Outcome::abstained; }

  /// The CLI's exit code for this case.
  [[nodiscard]] int exit_code() const {
    if (error && error->code == ErrorCode::dependency) return 3;
    if (expected == outcome) return 0;
    if (error) return 2;
    return !expected && may_ship() ? 0 : 1;
  }
};

inline CaseResult unreadable_case(std::string id, Error error, std::optional<Outcome> expected = std::nullopt) {
  CaseResult result{.id = std::move(id), .error = std::move(error), .expected = expected};
  result.gates.values.fill(GateStatus::unverified);
  return result;
}

}  // namespace evigate
