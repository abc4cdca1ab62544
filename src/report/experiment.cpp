#include "evigate/eval/experiment.hpp"

#include <fmt/format.h>

#include "report/figures.hpp"
#include "report/sheet.hpp"

namespace evigate {
namespace {

using report::Json;
using report::percent;

std::string spread_of(const std::vector<double>& repeats) {
  return fmt::format("{} ± {}", percent(mean_of(repeats)), percent(deviation_of(repeats)));
}

/// The conditions that share the lowest mean.
template <class Mean>
std::vector<std::string> worst_of(const std::vector<const ConditionSummary*>& conditions, Mean mean) {
  double lowest = 1;
  for (const ConditionSummary* condition : conditions) lowest = std::min(lowest, mean(*condition));
  std::vector<std::string> names;
  for (const ConditionSummary* condition : conditions) {
    if (mean(*condition) <= lowest + 1e-9) names.push_back(condition->name);
  }
  return names;
}

Json json_of(const ConditionSummary& condition) {
  Json json = {{"condition", condition.name}, {"description", condition.description}};
  if (!condition.unsupported.empty()) return json["unsupported"] = condition.unsupported, json;
  json.update({{"runs", condition.runs},
               {"errors", condition.errors},
               {"mean", mean_of(condition.by_repeat)},
               {"deviation", deviation_of(condition.by_repeat)},
               {"by_repeat", condition.by_repeat}});
  for (const Axis axis : all_of_enum<Axis>()) json["failure_rates"][name_of(axis)] = condition.failure_rates[axis];
  for (const auto& [probe, repeats] : condition.by_probe)
    json["by_probe"][probe] = {{"mean", mean_of(repeats)}, {"deviation", deviation_of(repeats)}};
  if (condition.with_people) json["with_people"] = report::json_of(*condition.with_people);
  return json;
}

report::Table probe_table(const std::vector<const ConditionSummary*>& ran) {
  report::Table table{"By probe", {"probe"}};
  for (const ConditionSummary* condition : ran) table.columns.push_back(condition->name);
  table.columns.emplace_back("worst");
  for (const auto& entry : ran.empty() ? decltype(ConditionSummary::by_probe){} : ran[0]->by_probe) {
    std::vector<std::string>& row = table.rows.emplace_back(1, entry.first);
    for (const ConditionSummary* condition : ran) row.push_back(spread_of(condition->by_probe.at(entry.first)));
    const auto worst =
        worst_of(ran, [&](const ConditionSummary& each) { return mean_of(each.by_probe.at(entry.first)); });
    row.push_back(worst.size() == ran.size() && ran.size() > 1 ? "all alike"
                                                               : fmt::format("{}", fmt::join(worst, ", ")));
  }
  return table;
}

}  // namespace

std::string render(const ExperimentSummary& summary, Format format) {
  std::string lines;
  std::vector<const ConditionSummary*> ran;
  report::Sheet sheet{"Evigate experiment", counted(summary.cases, "case"), !summary.first_error};
  report::Table table{"Answers that may ship, per cent, ± between repeats",
                      {"condition", "what", "may ship", "unfaithful", "miscited", "abstention wrong", "errors"}};
  for (const ConditionSummary& condition : summary.conditions) {
    lines += report::line_of(json_of(condition));
    if (!condition.unsupported.empty()) {
      sheet.notes.push_back(fmt::format("{} is unsupported: {}", condition.name, condition.unsupported));
      continue;
    }
    ran.push_back(&condition);
    table.rows.push_back({condition.name, condition.description, spread_of(condition.by_repeat),
                          percent(condition.failure_rates[Axis::context_faithfulness]),
                          percent(condition.failure_rates[Axis::citation_entailment]),
                          percent(condition.failure_rates[Axis::abstention]), std::to_string(condition.errors)});
    table.chart.push_back(
        {condition.name,
         {mean_of(condition.by_repeat), std::ranges::min(condition.by_repeat), std::ranges::max(condition.by_repeat)}});
    if (const auto& people = condition.with_people) {
      const std::size_t labelled = people->faithful + people->unfaithful;
      sheet.notes.push_back(
          labelled == 0
              ? "G's human sample has no labels yet: fill in human-sample.csv, and run this again"
              : fmt::format("G against {}: false accepts {}, false rejects {}", counted(labelled, "human label"),
                            report::interval_of(people->false_accepts), report::interval_of(people->false_rejects)));
    }
  }
  if (format == Format::jsonl) return lines;
  const auto worst = worst_of(ran, [](const ConditionSummary& each) { return mean_of(each.by_repeat); });
  for (report::Bar& bar : table.chart) bar.is_bad = contains(worst, bar.label);
  if (!worst.empty())
    sheet.notes.insert(sheet.notes.begin(), fmt::format("worst condition: {}", fmt::join(worst, ", ")));
  sheet.tables = {table, probe_table(ran)};
  return render_sheet(sheet, format);
}

}  // namespace evigate
