#include <fmt/format.h>

#include "cli/session.hpp"
#include "evigate/evigate.hpp"
#include "evigate/json_api.hpp"

namespace evigate::cli {
namespace {

struct Checked {
  Examined examined;
  CaseRow row;
};

class Outcomes {
 public:
  void add(const CaseResult& result) {
    ++total_;
    ++by_outcome_[result.outcome];
    if (result.expected) ++(result.expected == result.outcome ? as_expected_ : unexpected_);
  }

  [[nodiscard]] std::string summary(double seconds) const {
    std::vector<std::string> parts;
    for (const Outcome outcome : all_of_enum<Outcome>()) {
      if (by_outcome_[outcome] > 0) parts.push_back(fmt::format("{} {}", by_outcome_[outcome], name_of(outcome)));
    }
    const std::size_t fixtures = as_expected_ + unexpected_;
    return fmt::format("{} in {:.1f} s{}{}{}", counted(total_, "case"), seconds, parts.empty() ? "" : ": ",
                       fmt::join(parts, ", "),
                       fixtures == 0 ? "" : fmt::format("; {} of {} as expected", as_expected_, fixtures));
  }

 private:
  EnumMap<Outcome, std::size_t> by_outcome_;
  std::size_t total_ = 0;
  std::size_t as_expected_ = 0;
  std::size_t unexpected_ = 0;
};

}  // namespace

void check(const Options& options, Session& session) {
  const auto pipeline = must(make_pipeline(session.config()));
  const TextStyle style = session.style();
  Outcomes outcomes;
  const auto work = [&](CaseRow& row) { return Checked{examine_row(pipeline, row), std::move(row)}; };
  session.map_cases<Checked>({}, work, [&](std::span<Checked> ready) {
    std::vector<Examined*> cases;
    for (Checked& checked : ready) cases.push_back(&checked.examined);
    pipeline.store(cases);
    std::string report;
    for (const auto& [examined, row] : ready) {
      report += options.format == "jsonl" ? to_json(examined.result, row.subject, session.view()) + '\n'
                                          : to_text(examined.result, row.subject, session.view(), style);
      outcomes.add(examined.result);
    }
    session.write(report);
    for (const Checked& checked : ready) session.conclude(checked.examined.result);
  });
  session.progress().say(outcomes.summary(session.progress().seconds()));
}

}  // namespace evigate::cli
