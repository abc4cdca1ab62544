#include <fmt/format.h>

#include "evigate/eval/compare.hpp"
#include "report/figures.hpp"
#include "report/sheet.hpp"

namespace evigate {
namespace {

using report::Check;
using report::Json;
using report::percent;

Json cases_of(const std::vector<CaseChange>& changes) {
  Json cases = Json::array();
  for (const CaseChange& change : changes)
    cases.push_back({{"id", change.id}, {"what", change.what}, {"critical", change.is_critical}});
  return cases;
}

Json json_of(const Comparison& comparison) {
  Json json = {{"verdict", name_of(comparison.verdict)},
               {"reasons", comparison.reasons},
               {"pairs", comparison.pairs},
               {"lost", comparison.lost},
               {"added", comparison.added},
               {"changed_conditions", Json::object()}};
  for (const Condition condition : all_of_enum<Condition>()) {
    if (comparison.changed_conditions[condition] > 0)
      json["changed_conditions"][name_of(condition)] = comparison.changed_conditions[condition];
  }
  for (const AxisChange& axis : comparison.axes) {
    json["axes"][axis.name] = {
        {"pairs", axis.pairs},
        {"before", share(axis.good_before, axis.pairs)},
        {"after", share(axis.good_after, axis.pairs)},
        {"better", axis.better},
        {"worse", axis.worse},
        {"change", report::json_of(axis.change)},
        {"p_value", axis.p_value},
        {"regressed", axis.regressed},
        {"worst_slice",
         axis.worst_slice.empty() ? Json() : Json{{"slice", axis.worst_slice}, {"change", axis.worst_slice_change}}}};
  }
  for (const RateChange& rate : comparison.rates)
    json["rates"][rate.name] = {{"before", rate.before}, {"after", rate.after}};
  json["newly_failing"] = cases_of(comparison.newly_failing);
  json["moved"] = cases_of(comparison.moved);
  return json;
}

report::Table table_of(std::string title, const std::vector<CaseChange>& changes) {
  report::Table table{std::move(title), {"case", "what"}};
  for (const CaseChange& change : changes)
    table.rows.push_back({change.id + (change.is_critical ? " (critical)" : ""), change.what});
  return table;
}

}  // namespace

std::string render(const Comparison& comparison, Format format, const std::string& candidate) {
  if (format == Format::jsonl) return report::line_of(json_of(comparison));
  report::Sheet sheet{"Evigate comparison", std::string(name_of(comparison.verdict)),
                      comparison.verdict == CompareVerdict::pass, comparison.reasons};
  Check& whole =
      sheet.checks.emplace_back(Check{"verdict", sheet.is_good ? Check::State::passed : Check::State::failed});
  for (const std::string& reason : comparison.reasons) whole.problems.push_back({sheet.verdict, reason});
  for (const CaseChange& change : comparison.newly_failing)
    whole.detail += fmt::format("{}: {}\n", change.id, change.what);
  std::vector<std::string> causes;
  for (const Condition condition : all_of_enum<Condition>()) {
    if (const std::size_t count = comparison.changed_conditions[condition]; count > 0)
      causes.push_back(fmt::format("{} ({})", name_of(condition), counted(count, "pair")));
  }
  sheet.notes.push_back(causes.empty() ? "no recorded condition changed"
                                       : fmt::format("what changed: {}", fmt::join(causes, ", ")));
  sheet.notes.push_back(fmt::format("{}, {} left out because their inputs moved, {} new",
                                    counted(comparison.pairs, "pair"), comparison.moved.size(), comparison.added));
  report::Table axes{
      "Change in the share that passes, in points",
      {"axis", "pairs", "before", "after", "change (95%)", "worse", "better", "p", "worst slice", "verdict"}};
  for (const AxisChange& axis : comparison.axes) {
    if (axis.pairs == 0) continue;
    axes.rows.push_back(
        {axis.name, std::to_string(axis.pairs), percent(share(axis.good_before, axis.pairs)),
         percent(share(axis.good_after, axis.pairs)), report::interval_of(axis.change), std::to_string(axis.worse),
         std::to_string(axis.better), fmt::format("{:.2g}", axis.p_value),
         axis.worst_slice.empty() ? "" : fmt::format("{} ({})", axis.worst_slice, percent(axis.worst_slice_change)),
         axis.regressed ? "WORSE" : "ok"});
    axes.chart.push_back({axis.name, axis.change, axis.regressed});
    sheet.checks.push_back({axis.name,
                            axis.regressed ? Check::State::failed : Check::State::passed,
                            {{axis.name, "changed by " + report::interval_of(axis.change) + " points"}}});
  }
  report::Table rates{"Failures, per 100 cases", {"kind", "before", "after"}};
  for (const RateChange& rate : comparison.rates)
    rates.rows.push_back({rate.name, percent(rate.before), percent(rate.after)});
  sheet.tables = {axes, rates, table_of("Newly failing", comparison.newly_failing),
                  table_of("Inputs moved, so generation is not blamed", comparison.moved)};
  for (Check& check : sheet.checks) check.file = candidate;
  return render_sheet(sheet, format);
}

}  // namespace evigate
