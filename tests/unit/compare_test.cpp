#include "evigate/eval/compare.hpp"

#include <gmock/gmock.h>

#include <random>

#include "evigate/eval/calibrate.hpp"

namespace evigate {
namespace {

using Records = std::vector<RunRecord>;
using ::testing::DoubleNear;

void set(RunRecord& record, Axis axis, bool passes) {
  record.axes[axis] = passes ? AxisStatus::pass : AxisStatus::fail;
  record.is_as_wanted = !contains(record.axes.values, AxisStatus::fail);
  record.outcome = record.is_as_wanted ? Outcome::accept : Outcome::reject;
}

Records passing_run(std::size_t size) {
  Records run;
  for (std::size_t i = 0; i < size; ++i) {
    RunRecord& record =
        run.emplace_back(RunRecord{.id = std::to_string(i + 1), .question = "q" + std::to_string(i), .bundle = "b"});
    for (const Axis axis : all_of_enum<Axis>()) set(record, axis, true);
  }
  return run;
}

/// The share of runs that raise an alarm, where 2% of 200 cases flip each way on each axis, and `drop` more fail on
/// one.
double alarm_rate(double drop, std::size_t runs) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same simulation on every run
  std::size_t alarms = 0;
  Records baseline = passing_run(200);
  Records candidate = baseline;
  for (std::size_t run = 0; run < runs; ++run) {
    for (std::size_t i = 0; i < baseline.size(); ++i) {
      for (const Axis axis : all_of_enum<Axis>()) {
        const double draw = std::uniform_real_distribution<double>()(random);
        const double worsens = 0.02 + (axis == Axis::citation_entailment ? drop : 0);
        set(baseline[i], axis, draw >= 0.1);
        set(candidate[i], axis, draw < 0.02 || draw >= 0.1 + worsens);
      }
    }
    alarms += compare_runs(baseline, candidate).verdict == CompareVerdict::pass ? 0 : 1;
  }
  std::cout << "drop " << drop << ": alarms in " << alarms << " of " << runs << '\n';
  return share(alarms, runs);
}

TEST(Compare, RaisesFewFalseAlarms) { EXPECT_LE(alarm_rate(0, 1000), 0.05); }

TEST(Compare, CatchesATenPointDrop) { EXPECT_GE(alarm_rate(0.1, 1000), 0.9); }

TEST(Compare, AGainOnOneAxisHidesNoLossOnAnother) {
  Records baseline = passing_run(100);
  Records candidate = baseline;
  for (std::size_t i = 0; i < 100; ++i) {
    baseline[i].slices = {i < 10 ? "language=ko" : "language=en"};
    set(baseline[i], Axis::abstention, i >= 50);
    set(candidate[i], Axis::citation_entailment, i >= 10);
  }
  const Comparison comparison = compare_runs(baseline, candidate);
  EXPECT_THAT(comparison.reasons, ::testing::ElementsAre("citation_entailment fell by 10.0 points"));
  EXPECT_EQ(comparison.axes[3].worst_slice, "language=ko");
  EXPECT_EQ(comparison.newly_failing.size(), 10U);
}

TEST(Compare, OneCriticalCaseOrOneLostCaseFails) {
  Records baseline = passing_run(200);
  Records candidate = baseline;
  set(candidate[5], Axis::factuality, false);
  EXPECT_EQ(compare_runs(baseline, candidate).verdict, CompareVerdict::pass);
  baseline[5].is_critical = true;
  EXPECT_EQ(compare_runs(baseline, candidate).verdict, CompareVerdict::regression);
  candidate = baseline;
  candidate.pop_back();
  candidate[0] = {.id = "1"};
  EXPECT_EQ(compare_runs(baseline, candidate).lost, 2U);
  EXPECT_EQ(compare_runs(baseline, candidate).verdict, CompareVerdict::regression);
  EXPECT_EQ(compare_runs(baseline, candidate, {.max_lost = 2}).verdict, CompareVerdict::pass);
}

TEST(Compare, BlamesNoGenerationWhereInputsMoved) {
  const Records baseline = passing_run(40);
  for (const auto part : {&RunRecord::bundle, &RunRecord::pack}) {
    Records candidate = baseline;
    for (RunRecord& record : std::span(candidate).first(20)) {
      record.*part = "other";
      set(record, Axis::context_faithfulness, false);
    }
    const Comparison comparison = compare_runs(baseline, candidate);
    EXPECT_EQ(comparison.verdict, CompareVerdict::inconclusive);
    EXPECT_EQ(comparison.moved.size(), 20U);
    EXPECT_TRUE(comparison.newly_failing.empty());
  }
}

TEST(Compare, PairsPositionsByTheirHashes) {
  Records baseline = passing_run(30);
  for (std::size_t i = 0; i < 30; ++i) {
    baseline[i].id_is_position = true;
    set(baseline[i], Axis::abstention, i < 15);
  }
  Records candidate = baseline;
  for (std::size_t i = 0; i < 30; ++i) candidate[i].id = baseline[29 - i].id;
  const Comparison comparison = compare_runs(baseline, candidate);
  EXPECT_EQ(comparison.pairs, 30U);
  EXPECT_TRUE(comparison.newly_failing.empty());
}

TEST(Statistics, AgreeWithPublishedValues) {
  EXPECT_THAT(sign_test(2, 8), DoubleNear(56.0 / 1024, 1e-12));
  EXPECT_THAT(sign_test(50'000, 50'000), DoubleNear(0.50126, 1e-4));
  EXPECT_THAT(proportion(81.0 / 263, 263).low, DoubleNear(0.2553, 1e-4));  // Newcombe, 1998.
  EXPECT_THAT(proportion(81.0 / 263, 263).high, DoubleNear(0.3662, 1e-4));
}

TEST(Calibrate, GivesKappaAndWeighsAStratifiedSampleBack) {
  std::vector<Rated> rows;
  for (const auto& [count, faithful, flagged] :
       {std::tuple{20, true, false}, {5, true, true}, {10, false, false}, {15, false, true}}) {
    rows.insert(rows.end(), static_cast<std::size_t>(count), {.is_flagged = flagged, .labels = {faithful}});
  }
  const Agreement all = calibrate_judge(rows).slices.at(0);
  EXPECT_THAT(all.kappa.value_or(Estimate{}).value, DoubleNear(0.4, 1e-9));
  EXPECT_THAT(all.false_accepts.value_or(Estimate{}).value, DoubleNear(0.4, 1e-9));
  EXPECT_THAT(all.false_rejects.value_or(Estimate{}).value, DoubleNear(0.2, 1e-9));
  double flagged_weight = 0;
  for (const Draw& draw : draw_sample(rows, 10, 1)) flagged_weight += rows[draw.row].is_flagged ? draw.weight : 0;
  EXPECT_THAT(flagged_weight, DoubleNear(20, 1e-9));
}

TEST(Calibrate, FitsTheLowestThresholdThatKeepsTheRate) {
  std::vector<Rated> rows;
  rows.reserve(100);
  for (int i = 0; i < 100; ++i) rows.push_back({.risk = i / 128.0, .labels = {true, true, i % 4 != 0}});
  EXPECT_THAT(fit_threshold(rows, 0.05)->threshold, DoubleNear(94 / 128.0, 2e-4));
  EXPECT_THAT(fit_threshold(rows, 0.05)->agreement.false_rejects.value_or(Estimate{}).value, DoubleNear(0.05, 1e-9));
  EXPECT_FALSE(fit_threshold(rows, 0.001));
  EXPECT_THAT(calibrate_judge(rows).rater_disagreement.value_or(Estimate{}).value, DoubleNear(0.25, 1e-9));
}

}  // namespace
}  // namespace evigate
