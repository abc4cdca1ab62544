#include "report/figures.hpp"
#include "report/sheet.hpp"

namespace evigate {

std::string render(const Calibration& calibration, Format format) {
  using report::interval_of;
  using report::Json;
  using report::json_of;
  if (format == Format::jsonl) {
    Json json = json_of(calibration.slices.at(0));
    json.update({{"unlabelled", calibration.unlabelled},
                 {"unjudged", calibration.unjudged},
                 {"tied", calibration.tied},
                 {"slices", Json::array()}});
    for (const Agreement& slice : std::span(calibration.slices).subspan(1)) json["slices"].push_back(json_of(slice));
    json["raters"] = {{"rows", calibration.rated_twice},
                      {"disagreement", json_of(calibration.rater_disagreement)},
                      {"kappa", calibration.rater_kappa ? Json(*calibration.rater_kappa) : Json()}};
    if (calibration.fitted)
      (json["fitted"] = json_of(calibration.fitted->agreement))["threshold"] = calibration.fitted->threshold;
    return report::line_of(json);
  }
  const Agreement& all = calibration.slices.at(0);
  report::Sheet sheet{"Evigate calibration", counted(all.faithful + all.unfaithful, "labelled answer")};
  if (calibration.unlabelled + calibration.tied > 0)
    sheet.notes.push_back(fmt::format("left out: {} with no label, {} on which the raters tied", calibration.unlabelled,
                                      calibration.tied));
  if (calibration.unjudged > 0)
    sheet.notes.push_back(fmt::format("{} could not be judged, and count as rejected", calibration.unjudged));
  if (calibration.rater_disagreement) {
    sheet.notes.push_back(
        fmt::format("raters disagree on {} per cent of {}{}", interval_of(calibration.rater_disagreement),
                    counted(calibration.rated_twice, "answer"),
                    calibration.rater_kappa ? fmt::format("; their kappa is {:.2f}", *calibration.rater_kappa) : ""));
  }
  report::Table table{"The judge against the labels, with 95% intervals",
                      {"slice", "faithful", "unfaithful", "kappa", "false accepts, %", "false rejects, %"}};
  std::vector<Agreement> rows = calibration.slices;
  if (calibration.fitted) rows.insert(rows.begin() + 1, calibration.fitted->agreement);
  for (const Agreement& row : rows) {
    table.rows.push_back({row.slice, std::to_string(row.faithful), std::to_string(row.unfaithful),
                          interval_of(row.kappa, 1, 2), interval_of(row.false_accepts),
                          interval_of(row.false_rejects)});
    if (row.false_accepts) table.chart.push_back({row.slice + ", false accepts", *row.false_accepts, true});
    if (row.false_rejects) table.chart.push_back({row.slice + ", false rejects", *row.false_rejects});
  }
  sheet.tables = {table};
  return render_sheet(sheet, format);
}

}  // namespace evigate
