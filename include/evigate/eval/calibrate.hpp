#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/core/case_result.hpp"
#include "evigate/eval/statistics.hpp"

// The judge against people's labels. Link `evigate::eval`.
namespace evigate {

/// One answer, as the judge and as people saw it.
struct Rated {
  bool is_flagged = false;       ///< Its faithfulness did not pass.
  bool was_judged = true;        ///< False for an error, or for what was left unverified. Both count as flagged.
  bool is_proven_wrong = false;  ///< By a rule, whatever the threshold.
  std::optional<double> risk{};
  std::vector<bool> labels{};  ///< Whether each rater found it faithful.
  double weight = 1;           ///< How many answers it stands for, in a stratified sample.
  std::vector<std::string> slices{};
};

/// Labels come from `label_fields`, or else from `human_verdict`, `faithful`, `label`, `labels` and `rater…`.
Result<Rated> rate_case(const Case& subject, const CaseResult& result, const std::vector<std::string>& label_fields,
                        const std::vector<std::string>& slice_fields);

struct Agreement {
  std::string slice{};
  std::size_t faithful = 0;
  std::size_t unfaithful = 0;
  std::optional<Estimate> kappa{};          ///< Cohen's.
  std::optional<Estimate> false_accepts{};  ///< Among the unfaithful.
  std::optional<Estimate> false_rejects{};  ///< Among the faithful.
};

struct FittedThreshold {
  double threshold = 0;
  Agreement agreement{};  ///< On the rows that it was fitted to, and so a little optimistic.
};

struct Calibration {
  std::vector<Agreement> slices{};  ///< All rows first. A row's label is its raters' majority.
  std::size_t unlabelled = 0;
  std::size_t unjudged = 0;
  std::size_t tied = 0;  ///< Left out, since their raters were evenly split.
  std::size_t rated_twice = 0;
  std::optional<Estimate> rater_disagreement{};  ///< The share of rows with several raters on which they differ.
  std::optional<double> rater_kappa{};           ///< Fleiss's.
  std::optional<FittedThreshold> fitted{};
};

Calibration calibrate_judge(std::span<const Rated> rows);

/// The lowest threshold on `risk` that rejects at most this share of the faithful answers.
Result<FittedThreshold> fit_threshold(std::span<const Rated> rows, double false_reject_rate);

struct Draw {
  std::size_t row;
  double weight;
};

/// The same number from each band of risk and each slice, as far as they have rows, in random order.
std::vector<Draw> draw_sample(std::span<const Rated> rows, std::size_t count, std::uint64_t seed);

/// CSV for people to fill `human_verdict` in. It does not show what the judge said.
std::string_view sample_header();
std::string sample_row(const Case& subject, double weight, const std::vector<std::string>& slices);

}  // namespace evigate
