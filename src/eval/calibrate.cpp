#include "evigate/eval/calibrate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "eval/extra_fields.hpp"
#include "evigate/io/cases.hpp"
#include "evigate/ports/judge.hpp"

namespace evigate {
namespace {

std::size_t votes_for(const Rated& row) { return static_cast<std::size_t>(std::ranges::count(row.labels, true)); }
bool has_majority(const Rated& row) { return 2 * votes_for(row) != row.labels.size(); }
bool is_faithful(const Rated& row) { return 2 * votes_for(row) > row.labels.size(); }

/// Weighted counts of the judge's decisions against the labels.
class Table {
 public:
  void add(bool faithful, bool flagged, double weight) {
    Side& side = sides_.at(faithful ? 1 : 0);
    ++side.rows;
    side.weight += weight;
    side.squares += weight * weight;
    side.wrong += faithful == flagged ? weight : 0;
  }

  [[nodiscard]] Agreement agreement(std::string slice) const {
    const auto& [bad, good] = sides_;
    return {std::move(slice), good.rows, bad.rows, kappa(), bad.errors(), good.errors()};
  }

 private:
  struct Side {
    std::size_t rows = 0;
    double weight = 0;
    double squares = 0;
    double wrong = 0;

    /// Uneven weights count for fewer rows: Kish's effective size.
    [[nodiscard]] std::optional<Estimate> errors() const {
      return rows == 0 ? std::nullopt : std::optional(proportion(wrong / weight, weight * weight / squares));
    }
  };

  /// The interval is that of the observed agreement, carried through the formula.
  [[nodiscard]] std::optional<Estimate> kappa() const {
    const auto& [bad, good] = sides_;
    if (bad.rows == 0 || good.rows == 0) return std::nullopt;
    const double total = bad.weight + good.weight;
    const double flagged = (bad.weight - bad.wrong + good.wrong) / total;
    const double chance = (flagged * bad.weight / total) + ((1 - flagged) * good.weight / total);
    const Estimate observed =
        proportion(1 - ((bad.wrong + good.wrong) / total), total * total / (bad.squares + good.squares));
    const auto scaled = [&](double agreement) { return std::max(-1.0, (agreement - chance) / (1 - chance)); };
    return Estimate{scaled(observed.value), scaled(observed.low), scaled(observed.high)};
  }

  std::array<Side, 2> sides_;
};

void measure_raters(std::span<const Rated> rows, Calibration& calibration) {
  std::size_t split = 0;
  double agreement = 0;
  double faithful = 0;
  for (const Rated& row : rows) {
    const std::size_t raters = row.labels.size();
    if (raters < 2) continue;
    const std::size_t yes = votes_for(row);
    ++calibration.rated_twice;
    split += yes % raters == 0 ? 0 : 1;
    agreement += 1 - share(2 * yes * (raters - yes), raters * (raters - 1));
    faithful += share(yes, raters);
  }
  if (calibration.rated_twice == 0) return;
  const auto count = static_cast<double>(calibration.rated_twice);
  calibration.rater_disagreement = proportion(share(split, calibration.rated_twice), count);
  const double chance = 1 - (2 * faithful / count * (1 - (faithful / count)));
  if (chance < 1) calibration.rater_kappa = ((agreement / count) - chance) / (1 - chance);
}

std::vector<std::string> usual_label_fields(const eval::ExtraFields& extra) {
  std::vector<std::string> fields;
  for (const auto& [name, value] : extra.all().items()) {
    const bool is_numbered =
        (name.starts_with("rater") || name.starts_with("label") || name.starts_with("human_verdict")) &&
        name.back() >= '0' && name.back() <= '9';
    if (is_numbered || contains(std::array{"human_verdict", "faithful", "label", "labels", "raters"}, name) ||
        (name.starts_with("rater_") && name != "rater_id"))
      fields.push_back(name);
  }
  return fields;
}

}  // namespace

Result<Rated> rate_case(const Case& subject, const CaseResult& result, const std::vector<std::string>& label_fields,
                        const std::vector<std::string>& slice_fields) {
  const eval::ExtraFields extra(subject.extra);
  const AxisStatus status = result.axes[Axis::context_faithfulness];
  Rated rated{.is_flagged = result.error || status >= AxisStatus::unverified,
              .was_judged = !result.error && status != AxisStatus::unverified,
              .is_proven_wrong = std::ranges::any_of(
                  result.claims, [](const ClaimResult& claim) { return claim.risk == proven_wrong_risk; }),
              .risk = result.risk,
              .slices = extra.slices(slice_fields)};
  for (const std::string& field : label_fields.empty() ? usual_label_fields(extra) : label_fields) {
    for (const std::string& label : extra.texts(field)) {
      if (label.empty()) continue;
      // Some sets write 1 for a hallucination, and some for a faithful answer.
      const bool is_ambiguous = label_fields.empty() && field == "label" && (label[0] == '0' || label[0] == '1');
      const auto faithful = is_ambiguous ? std::nullopt : read_human_verdict(label);
      if (!faithful)
        return Error{ErrorCode::bad_input, fmt::format("“{}” is no clear label", clipped(label, 40)), field,
                     "write faithful or unfaithful; or, if 1 means faithful, name the field with --label"};
      rated.labels.push_back(*faithful);
    }
  }
  for (const std::string& weight : extra.texts("sample_weight")) {
    const std::string_view digits = weight;
    if (std::from_chars(digits.begin(), digits.end(), rated.weight).ptr != digits.end() || std::isnan(rated.weight) ||
        rated.weight <= 0 || rated.weight >= 1e12) {
      return Error{ErrorCode::bad_input, "it should be a number above 0, such as 2.5", "sample_weight"};
    }
  }
  return rated;
}

Calibration calibrate_judge(std::span<const Rated> rows) {
  Calibration calibration;
  Table all;
  std::map<std::string, Table> slices;
  for (const Rated& row : rows) {
    if (!has_majority(row)) {
      ++(row.labels.empty() ? calibration.unlabelled : calibration.tied);
      continue;
    }
    calibration.unjudged += row.was_judged ? 0 : 1;
    all.add(is_faithful(row), row.is_flagged, row.weight);
    for (const std::string& slice : row.slices) slices[slice].add(is_faithful(row), row.is_flagged, row.weight);
  }
  calibration.slices.push_back(all.agreement("all"));
  for (const auto& [slice, table] : slices) calibration.slices.push_back(table.agreement(slice));
  measure_raters(rows, calibration);
  return calibration;
}

Result<FittedThreshold> fit_threshold(std::span<const Rated> rows, double false_reject_rate) {
  // No threshold passes what a rule refuted, or what was not judged.
  constexpr double beyond_any = 2;
  const auto risk_of = [](const Rated& row) {
    return row.is_flagged && (!row.was_judged || row.is_proven_wrong || !row.risk) ? beyond_any : row.risk.value_or(-1);
  };
  std::vector<std::pair<double, double>> faithful;
  double allowed = 0;
  for (const Rated& row : rows) {
    if (!is_faithful(row)) continue;
    faithful.emplace_back(risk_of(row), row.weight);
    allowed += row.weight * false_reject_rate;
  }
  if (static_cast<double>(faithful.size()) * false_reject_rate < 1 - 1e-9) {
    return Error{ErrorCode::bad_input, fmt::format("{} faithful answers are too few to fit that rate", faithful.size()),
                 "", fmt::format("label at least {:.0f}", std::ceil(1 / false_reject_rate))};
  }
  std::ranges::sort(faithful, std::greater{});
  auto passed = faithful.begin();
  while (std::next(passed) != faithful.end() && (allowed -= passed->second) >= -1e-9) ++passed;
  if (passed->first > 1)
    return Error{ErrorCode::bad_input, "more faithful answers than that fail whatever the threshold", "",
                 "choose a higher rate, or a judge with a model"};
  FittedThreshold fitted{std::clamp((std::floor(passed->first * 1e4) + 1) / 1e4, 0.02, 1.0)};
  Table table;
  for (const Rated& row : rows) {
    if (has_majority(row)) table.add(is_faithful(row), risk_of(row) >= fitted.threshold, row.weight);
  }
  fitted.agreement = table.agreement(fmt::format("at threshold {}", fitted.threshold));
  return fitted;
}

}  // namespace evigate
