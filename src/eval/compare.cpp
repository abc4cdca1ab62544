#include "evigate/eval/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_map>
#include <utility>

namespace evigate {
namespace {

struct Pair {
  const RunRecord* before;
  const RunRecord* after = nullptr;  ///< Null: missing.

  [[nodiscard]] bool is_lost() const { return after == nullptr || after->outcome == Outcome::error; }
  [[nodiscard]] bool is_critical() const { return before->is_critical || (after != nullptr && after->is_critical); }
};

/// Shards come in any order, so positions are put back in theirs.
std::vector<const RunRecord*> in_order(const std::vector<RunRecord>& run) {
  std::vector<const RunRecord*> records;
  records.reserve(run.size());
  for (const RunRecord& record : run) records.push_back(&record);
  std::ranges::stable_sort(records, {}, [](const RunRecord* record) {
    return record->id_is_position ? std::pair<std::size_t, std::string_view>(record->id.size(), record->id)
                                  : std::pair<std::size_t, std::string_view>();
  });
  return records;
}

/// Ways in which two records can be one case, closest first.
enum class Likeness : std::uint8_t { everything, id, inputs, question, position };

/// Empty if the record cannot pair in this way.
std::string key_of(const RunRecord& record, Likeness likeness) {
  const std::string given_id = record.id_is_position ? "" : record.id;
  switch (likeness) {
    case Likeness::everything:
      return record.id_is_position && record.question.empty()
                 ? record.id
                 : fmt::format("{} {} {}", given_id, record.question, record.bundle);
    case Likeness::id:
      return record.id_is_position ? "" : record.id;
    case Likeness::inputs:
      return record.question.empty() ? "" : record.question + record.bundle;
    case Likeness::question:
      return record.id_is_position ? record.question : "";
    case Likeness::position:
      break;
  }
  return record.id_is_position ? record.id : "";
}

/// By the closest likeness first. `candidates` is left with those that paired with nothing.
std::vector<Pair> pair_up(const std::vector<RunRecord>& baseline, std::vector<const RunRecord*>& candidates) {
  std::vector<Pair> pairs;
  pairs.reserve(baseline.size());
  for (const RunRecord* record : in_order(baseline)) pairs.push_back({record});
  for (const Likeness likeness :
       {Likeness::everything, Likeness::id, Likeness::inputs, Likeness::question, Likeness::position}) {
    if (candidates.empty()) break;
    std::unordered_map<std::string, std::vector<std::size_t>> waiting;
    for (std::size_t i = candidates.size(); i-- > 0;) waiting[key_of(*candidates[i], likeness)].push_back(i);
    for (Pair& pair : pairs) {
      const auto found = pair.after == nullptr ? waiting.find(key_of(*pair.before, likeness)) : waiting.end();
      if (found == waiting.end() || found->first.empty() || found->second.empty()) continue;
      const RunRecord*& match = candidates[found->second.back()];
      // Two ids that were given and differ are two cases. A bare position pairs only a row that could not be read.
      if (likeness == Likeness::inputs && !pair.before->id_is_position && !match->id_is_position) continue;
      if (likeness == Likeness::position && !pair.before->question.empty() && !match->question.empty()) continue;
      pair.after = std::exchange(match, nullptr);
      found->second.pop_back();
    }
    std::erase(candidates, nullptr);
  }
  return pairs;
}

std::vector<std::string_view> what_moved(const Pair& pair) {
  std::vector<std::string_view> moved;
  if (pair.is_lost() || pair.before->outcome == Outcome::error) return moved;
  const auto differs = [&](std::string RunRecord::* part) {
    return !(pair.before->*part).empty() && !(pair.after->*part).empty() && pair.before->*part != pair.after->*part;
  };
  if (differs(&RunRecord::question)) moved.emplace_back("question");
  if (differs(&RunRecord::bundle)) moved.emplace_back("bundle");
  if (differs(&RunRecord::pack_hash) || pair.before->pack != pair.after->pack) moved.emplace_back("pack");
  if (differs(&RunRecord::access)) moved.emplace_back("permissions");
  return moved;
}

/// Ordered. No longer checking an axis is a loss too.
enum class Standing : std::uint8_t { bad, unchecked, good };
using Standings = std::optional<std::pair<Standing, Standing>>;

Standing standing_of(AxisStatus status) {
  if (status == AxisStatus::not_checked) return Standing::unchecked;
  return status >= AxisStatus::unverified ? Standing::bad : Standing::good;
}

/// Nothing if the axis had no bearing on either side.
Standings standings_on(const Pair& pair, Axis axis) {
  const AxisStatus before = pair.before->axes[axis];
  const AxisStatus after = pair.is_lost() ? AxisStatus::not_checked : pair.after->axes[axis];
  if (std::max(before, after) <= AxisStatus::not_required) return std::nullopt;
  return std::pair(pair.before->outcome == Outcome::error ? Standing::bad : standing_of(before),
                   pair.is_lost() ? Standing::bad : standing_of(after));
}

/// The result, where no axis accounts for its change: another gate, or a fixture's expectation.
Standings standings_otherwise(const Pair& pair) {
  const auto has_changed = [&](Axis axis) {
    const Standings standings = standings_on(pair, axis);
    return standings && standings->first != standings->second;
  };
  const auto standing = [](const RunRecord* record) {
    return record != nullptr && record->is_as_wanted ? Standing::good : Standing::bad;
  };
  const bool is_explained = !pair.before->is_fixture && std::ranges::any_of(all_of_enum<Axis>(), has_changed);
  return is_explained ? std::nullopt : Standings({standing(pair.before), standing(pair.after)});
}

AxisChange measure(std::string_view name, const std::vector<Pair>& pairs,
                   const std::function<Standings(const Pair&)>& standings_of) {
  constexpr std::size_t least_slice = 5;
  AxisChange axis{std::string(name)};
  std::map<std::string_view, std::pair<std::size_t, double>> slices;
  for (const Pair& pair : pairs) {
    const Standings standings = standings_of(pair);
    if (!standings) continue;
    const auto [before, after] = *standings;
    ++axis.pairs;
    axis.good_before += before == Standing::good ? 1 : 0;
    axis.good_after += after == Standing::good ? 1 : 0;
    axis.better += after > before ? 1 : 0;
    axis.worse += after < before ? 1 : 0;
    for (const std::string& slice : pair.before->slices) {
      ++slices[slice].first;
      slices[slice].second += static_cast<double>(after > before) - static_cast<double>(after < before);
    }
  }
  axis.change = paired_change(axis.better, axis.worse, axis.pairs);
  axis.p_value = sign_test(axis.better, axis.worse);
  for (const auto& [slice, tally] : slices) {
    const double change = tally.second / static_cast<double>(tally.first);
    if (tally.first < std::min(least_slice, axis.pairs / 4) || change >= axis.worst_slice_change) continue;
    axis.worst_slice = slice;
    axis.worst_slice_change = change;
  }
  return axis;
}

/// Holm's correction, over the axes on which anything flipped.
void test_axes(Comparison& comparison, const CompareLimits& limits) {
  std::vector<AxisChange*> tested;
  for (AxisChange& axis : comparison.axes) {
    if (axis.better + axis.worse > 0) tested.push_back(&axis);
  }
  std::ranges::stable_sort(tested, {}, &AxisChange::p_value);
  double floor = 0;
  for (std::size_t rank = 0; rank < tested.size(); ++rank) {
    AxisChange& axis = *tested[rank];
    axis.p_value = floor = std::clamp(axis.p_value * static_cast<double>(tested.size() - rank), floor, 1.0);
    const double drop = -axis.change.value;
    const bool is_plain =
        drop >= limits.max_drop && axis.worse >= axis.better + std::min<std::size_t>(3, (comparison.pairs + 1) / 2);
    axis.regressed = drop > limits.min_drop && (axis.p_value <= limits.alpha || is_plain);
    if (axis.regressed) comparison.reasons.push_back(fmt::format("{} fell by {:.1f} points", axis.name, 100 * drop));
  }
}

std::vector<RateChange> rates_of(const std::vector<Pair>& pairs) {
  const auto rate = [&](const char* name, bool (*holds)(const RunRecord&)) {
    const auto count = [&](const auto& applies) {
      return share(static_cast<std::size_t>(std::ranges::count_if(pairs, applies)), pairs.size());
    };
    return RateChange{name, count([&](const Pair& pair) { return holds(*pair.before); }),
                      count([&](const Pair& pair) { return !pair.is_lost() && holds(*pair.after); })};
  };
  return {
      rate("critical_evidence_ignored", [](const RunRecord& r) { return r.failures[FailureKind::evidence_ignored]; }),
      rate("wrong_confident_answers",
           [](const RunRecord& r) {
             return contains(std::array{r.axes[Axis::answer_accuracy], r.axes[Axis::factuality],
                                        r.axes[Axis::context_faithfulness]},
                             AxisStatus::fail);
           }),
      rate("authority_misjudged", [](const RunRecord& r) {
        return r.failures[FailureKind::authority_misjudged] || r.failures[FailureKind::conflict_misjudged];
      })};
}

void note_case(const Pair& pair, Comparison& comparison) {
  const bool is_newly_lost =
      pair.after == nullptr || (pair.is_lost() && pair.before->outcome != Outcome::error && !pair.after->is_as_wanted);
  comparison.lost += is_newly_lost ? 1 : 0;
  std::vector<std::string_view> axes;
  for (const Axis axis : all_of_enum<Axis>()) {
    const Standings standings = standings_on(pair, axis);
    if (standings && standings->first != Standing::bad && standings->second == Standing::bad)
      axes.push_back(name_of(axis));
  }
  if (pair.after == nullptr)
    return comparison.newly_failing.push_back({pair.before->id, "missing", pair.is_critical()});
  if (!pair.after->is_as_wanted && (pair.before->is_as_wanted || !axes.empty())) {
    const std::string where = pair.is_lost() || axes.empty() ? "" : fmt::format(" on {}", fmt::join(axes, ", "));
    comparison.newly_failing.push_back({pair.after->id,
                                        fmt::format("{}{}{}{}", name_of(pair.after->outcome), where,
                                                    pair.after->finding.empty() ? "" : ": ", pair.after->finding),
                                        pair.is_critical()});
  }
  if (pair.is_lost() || pair.before->outcome == Outcome::error) return;
  for (const Condition condition : all_of_enum<Condition>())
    comparison.changed_conditions[condition] +=
        pair.before->conditions[condition] != pair.after->conditions[condition] ? 1 : 0;
}

}  // namespace

Comparison compare_runs(const std::vector<RunRecord>& baseline, const std::vector<RunRecord>& candidate,
                        const CompareLimits& limits) {
  Comparison comparison;
  std::vector<const RunRecord*> added = in_order(candidate);
  std::vector<Pair> pairs = pair_up(baseline, added);
  std::erase_if(pairs, [&](const Pair& pair) {
    const auto moved = what_moved(pair);
    if (moved.empty()) return false;
    const bool newly_fails = pair.before->is_as_wanted && !pair.after->is_as_wanted;
    comparison.moved.push_back(
        {pair.after->id, fmt::format("{} changed{}", fmt::join(moved, ", "), newly_fails ? ", and it now fails" : ""),
         newly_fails && pair.is_critical()});
    return true;
  });
  comparison.pairs = pairs.size();
  comparison.added = added.size();
  for (const Pair& pair : pairs) note_case(pair, comparison);
  for (const RunRecord* record : added) {
    if (record->is_as_wanted || (record->outcome != Outcome::error && !record->is_critical)) continue;
    comparison.lost += record->outcome == Outcome::error ? 1 : 0;
    comparison.newly_failing.push_back(
        {record->id, fmt::format("new, and {}: {}", name_of(record->outcome), record->finding), record->is_critical});
  }
  for (const Axis axis : all_of_enum<Axis>())
    comparison.axes.push_back(
        measure(name_of(axis), pairs, [&](const Pair& pair) { return standings_on(pair, axis); }));
  comparison.axes.push_back(measure("other_results", pairs, standings_otherwise));
  test_axes(comparison, limits);
  comparison.rates = rates_of(pairs);
  std::ranges::stable_partition(comparison.newly_failing, &CaseChange::is_critical);
  if (const auto count = std::ranges::count_if(comparison.newly_failing, &CaseChange::is_critical); count > 0)
    comparison.reasons.push_back(fmt::format("critical cases newly failing: {}", count));
  if (comparison.lost > limits.max_lost)
    comparison.reasons.push_back(fmt::format("cases missing, or newly errors: {}", comparison.lost));
  if (!comparison.reasons.empty()) comparison.verdict = CompareVerdict::regression;
  if (pairs.empty() || share(comparison.moved.size(), baseline.size()) > limits.max_moved ||
      std::ranges::any_of(comparison.moved, &CaseChange::is_critical)) {
    comparison.verdict = std::max(comparison.verdict, CompareVerdict::inconclusive);
    comparison.reasons.push_back(
        fmt::format("the inputs of {} of {} cases moved, so nothing can be said of generation there",
                    comparison.moved.size(), baseline.size()));
  }
  return comparison;
}

}  // namespace evigate
