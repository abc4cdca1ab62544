#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "evigate/core/result.hpp"

namespace evigate {

/// What the corpus said of an entity, or of two together.
struct Tally {
  std::string head{};
  std::string relation{};
  std::string tail{};                    ///< Empty: the head alone was counted.
  std::optional<std::uint64_t> count{};  ///< Counting stops at what the test needs. Absent: unknown.
  bool fired = false;
};

/// One of QuCo's decisions: on a question (stage 1), or on a sentence (stage 2).
struct TriggerDecision {
  std::string text{};
  bool is_question = false;
  bool retrieve = false;
  /// False for a sentence that gave nothing to count. That is no sign that it is right.
  bool checked = false;
  std::vector<Tally> tallies{};
  std::vector<std::string> queries{};  ///< What to retrieve with.
  std::optional<Error> error{};        ///< Why a count is unknown.
};

}  // namespace evigate
