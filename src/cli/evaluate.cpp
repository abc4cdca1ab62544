// The commands that weigh whole runs.
#include <fmt/core.h>

#include <future>

#include "cli/check.hpp"
#include "evigate/eval/calibrate.hpp"
#include "evigate/eval/experiment.hpp"
#include "system/files.hpp"

namespace evigate::cli {
namespace {

void refuse_to_overwrite(const std::string& path, const char* option) {
  if (!path.empty() && std::filesystem::exists(path))
    throw Failure({ErrorCode::bad_input, "it already exists", path, fmt::format("give {} a new file", option)});
}

std::string threshold_file(const FittedThreshold& fitted, const JudgeOptions& judge) {
  const bool is_folder = std::filesystem::is_directory(judge.model);
  const bool has_own_adapter = !judge.adapter.empty() && judge.adapter != no_adapter;
  const std::string adapter =
      has_own_adapter ? std::filesystem::absolute(judge.adapter).string() : judge.adapter.string();
  return fmt::format(
      "# Fitted by `evigate calibrate` on {} faithful answers.\njudge:\n  model: {}\n{}  exact: {}\n  threshold: {}\n",
      fitted.agreement.faithful, json_string(is_folder ? std::filesystem::absolute(judge.model).string() : judge.model),
      adapter.empty() ? "" : fmt::format("  adapter: {}\n", json_string(adapter)), judge.exact, fitted.threshold);
}

/// The cases are kept too, if a sample of them is wanted.
std::vector<Rated> rate_cases(const Options::Calibrate& given, Session& session, std::vector<Case>& cases) {
  std::vector<Rated> rows;
  check_cases(session, [&](std::span<Checked> ready) {
    for (auto& [examined, row] : ready) {
      const CaseResult& result = examined.result;
      auto rated =
          row.error ? *row.error : rate_case(row.subject, result, given.labels, session.config().compare.slice_fields);
      if (result.error) session.report(*result.error);
      if (!rated && !row.error) session.report(located(rated.error(), row.place));
      // People are shown the passages, so a case that holds a denied one is not for them.
      if (!rated || result.withheld) continue;
      rows.push_back(*std::move(rated));
      if (!given.sample_file.empty()) cases.push_back(std::move(row.subject));
    }
  });
  return rows;
}

}  // namespace

void compare(const Options& options, Session& session) {
  const CompareLimits& limits = session.config().compare;
  auto pending = std::async(std::launch::async, [&] { return load_run(options.files.at(1), limits.slice_fields); });
  const auto baseline = must(load_run(options.files.at(0), limits.slice_fields));
  if (baseline.empty()) throw Failure({ErrorCode::bad_input, "it holds no result", options.files[0]});
  const Comparison comparison = compare_runs(baseline, must(pending.get()), limits);
  session.write(render(comparison, session.format(), options.files[1]));
  session.raise_exit_code(comparison.verdict == CompareVerdict::pass ? 0 : 1);
}

void calibrate(const Options& options, Session& session) {
  const Options::Calibrate& given = options.calibrate;
  refuse_to_overwrite(given.write, "--write");
  refuse_to_overwrite(given.sample_file, "--sample-file");
  const bool fits = given.false_reject_rate || !given.write.empty();
  if (fits && is_url(session.config().judge.llm.url))
    throw Failure({ErrorCode::bad_input, "a language model gives no risk to put a threshold on", "",
                   "fit with the built-in judge"});
  std::vector<Case> cases;
  const std::vector<Rated> rows = rate_cases(given, session, cases);
  Calibration calibration = calibrate_judge(rows);
  if (!given.sample_file.empty()) {
    std::string text(sample_header());
    const auto sample = draw_sample(rows, given.sample, given.seed);
    for (const Draw& draw : sample)
      text += sample_row(cases[draw.row], draw.weight * rows[draw.row].weight, rows[draw.row].slices);
    system::write_file(given.sample_file, text, system::private_mode);
    session.progress().say(fmt::format("{}: {}; write faithful or unfaithful under human_verdict",
                                       printable(given.sample_file), counted(sample.size(), "answer")));
    if (calibration.unlabelled == rows.size() && !fits) return;
  }
  if (calibration.unlabelled == rows.size())
    throw Failure(
        {ErrorCode::bad_input, "no case has a label", "", "give each `faithful`, or name the field with --label"});
  const auto fitted = fits ? fit_threshold(rows, given.false_reject_rate.value_or(0.05)) : FittedThreshold{};
  if (fits && fitted) calibration.fitted = *fitted;
  session.write(render(calibration, session.format()));
  if (!fitted) throw Failure(fitted.error());
  if (!given.write.empty())
    system::write_file(given.write, threshold_file(*fitted, session.config().judge), system::shared_mode);
}

void experiment(const Options& options, Session& session) {
  ExperimentPlan plan = must(load_plan(options.files.at(0)));
  if (!options.loop.generator.empty() || plan.generator.url.empty()) plan.generator = session.config().generator;
  const ExperimentSummary summary =
      must(run_experiment(plan, session.config(), [&](std::string_view line) { session.progress().working(line); }));
  session.write(render(summary, session.format()));
  session.progress().say(
      fmt::format("{} from the journal in {}", counted(summary.resumed, "run"), printable(plan.folder.string())));
  if (summary.first_error) session.report(*summary.first_error);
}

}  // namespace evigate::cli
