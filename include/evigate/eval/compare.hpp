#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "evigate/core/verdict.hpp"
#include "evigate/eval/statistics.hpp"

// Whether a candidate run is worse than its baseline. Link `evigate::eval`.
namespace evigate {

/// What a team changes between two runs.
enum class Condition : std::uint8_t { model, prompt, decoding, authority_policy, judge };
constexpr auto names_of(Condition /*unused*/) {
  return std::to_array<std::string_view>({"model", "prompt", "decoding", "authority_policy", "judge"});
}

/// One line of `check --format jsonl`. A hash that the line lacks is empty.
struct RunRecord {
  std::string id{};
  bool id_is_position = false;
  Outcome outcome = Outcome::error;
  bool is_as_wanted = false;  ///< It may ship, or gets the result that it expects.
  bool is_fixture = false;
  bool is_critical = false;
  EnumMap<Axis, AxisStatus> axes{};
  EnumMap<FailureKind, bool> failures{};
  std::string finding{};  ///< The first that is no mere note.
  std::string question{};
  std::string bundle{};
  std::string pack{};
  std::string pack_hash{};
  std::string access{};
  EnumMap<Condition, std::size_t> conditions{};  ///< Hashes.
  std::vector<std::string> slices{};             ///< Such as `language=ko`.
};

/// The fields that slice a run unless others are named.
inline std::vector<std::string> usual_slice_fields() {
  return {"slice", "task", "kind", "probe", "category", "language", "tags"};
}

/// A file, or a folder of them such as the shards of one run.
Result<std::vector<RunRecord>> load_run(const std::filesystem::path& path,
                                        const std::vector<std::string>& slice_fields = usual_slice_fields());

struct CompareLimits {
  double alpha = 0.05;       ///< The chance of a false alarm, over all axes together.
  double min_drop = 0;       ///< A smaller drop passes, however sure it is.
  double max_drop = 0.15;    ///< A drop of this much, over three cases or half of all, fails without a test.
  std::size_t max_lost = 0;  ///< Cases that are newly errors, or missing.
  double max_moved = 0.05;   ///< The share of cases that may be left out because their inputs moved.
  std::vector<std::string> slice_fields = usual_slice_fields();
};

struct AxisChange {
  std::string name{};
  std::size_t pairs = 0;
  std::size_t good_before = 0;
  std::size_t good_after = 0;
  std::size_t better = 0;
  std::size_t worse = 0;
  Estimate change{};
  double p_value = 1;  ///< After Holm's correction.
  bool regressed = false;
  std::string worst_slice{};
  double worst_slice_change = 0;
};

struct CaseChange {
  std::string id;
  std::string what;
  bool is_critical = false;
};

struct RateChange {
  std::string name;
  double before = 0;
  double after = 0;
};

enum class CompareVerdict : std::uint8_t { pass, inconclusive, regression };
constexpr auto names_of(CompareVerdict /*unused*/) {
  return std::to_array<std::string_view>({"pass", "inconclusive", "regression"});
}

struct Comparison {
  CompareVerdict verdict = CompareVerdict::pass;
  std::vector<std::string> reasons{};
  std::size_t pairs = 0;
  std::size_t lost = 0;
  std::size_t added = 0;
  std::vector<AxisChange> axes{};
  std::vector<RateChange> rates{};
  std::vector<CaseChange> newly_failing{};
  std::vector<CaseChange> moved{};                       ///< Not held against generation.
  EnumMap<Condition, std::size_t> changed_conditions{};  ///< In how many pairs.
};

Comparison compare_runs(const std::vector<RunRecord>& baseline, const std::vector<RunRecord>& candidate,
                        const CompareLimits& limits = {});

}  // namespace evigate
