#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evigate/config.hpp"
#include "evigate/eval/calibrate.hpp"

// Generation conditions A to H over fixed bundles. Link `evigate::eval`.
namespace evigate {

struct ExperimentPlan {
  std::vector<std::filesystem::path> cases{};
  Endpoint generator{};
  std::string conditions = "ABCDEFGH";
  std::size_t repeats = 3;
  std::size_t max_tokens = 128;
  double temperature = 0.7;
  std::uint64_t seed = 1;
  double boost = 2;                              ///< D: the logit bias on the context's tokens.
  double contrast = 0.5;                         ///< D: how far to push away from the answer without context.
  Endpoint intervention{};                       ///< E: a server that intervenes in attention or latents,
  std::filesystem::path intervention_answers{};  ///< or its recorded answers, by case id.
  Endpoint independent_judge{};                  ///< G. Default: the configured judge.
  Endpoint same_family_judge{};                  ///< H. Default: the generator.
  std::size_t human_sample = 20;
  std::filesystem::path folder{};  ///< For the journal and the human sample.
};

Result<ExperimentPlan> load_plan(const std::filesystem::path& path);

struct ConditionSummary {
  std::string name{};
  std::string description{};
  std::string unsupported{};  ///< Why it was not run. Empty if it was.
  std::size_t runs = 0;
  std::size_t errors = 0;           ///< They count as answers that may not ship.
  std::vector<double> by_repeat{};  ///< The share of answers that may ship.
  EnumMap<Axis, double> failure_rates{};
  std::map<std::string, std::vector<double>> by_probe{};  ///< As `by_repeat`.
  std::optional<Agreement> with_people{};                 ///< G, once its sample is labelled.
};

struct ExperimentSummary {
  std::vector<ConditionSummary> conditions{};
  std::size_t cases = 0;
  std::size_t resumed = 0;  ///< Runs that the journal already held.
  std::optional<Error> first_error{};
};

/// Each finished run goes into the plan's journal, and is not made again.
Result<ExperimentSummary> run_experiment(const ExperimentPlan& plan, const Config& config,
                                         const std::function<void(std::string_view)>& progress = {});

}  // namespace evigate
