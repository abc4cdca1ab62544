#include <fmt/format.h>

#include "cli/check.hpp"
#include "evigate/evigate.hpp"
#include "evigate/json_api.hpp"

namespace evigate::cli {

void check_cases(Session& session, const std::function<void(std::span<Checked>)>& deliver) {
  const Pipeline pipeline = must(make_pipeline(session.config()));
  bool has_warned = false;
  const auto work = [&](CaseRow& row) { return Checked{examine_row(pipeline, row), std::move(row)}; };
  session.map_cases<Checked>({}, work, [&](std::span<Checked> ready) {
    std::vector<Examined*> cases;
    for (Checked& checked : ready) cases.push_back(&checked.examined);
    pipeline.store(cases);
    deliver(ready);
    for (const Examined* each : cases) {
      if (has_warned || std::ranges::count(each->result.findings, "judge_shares_family", &Finding::code) == 0) continue;
      session.progress().say("warning: the judge and the generator are of one family, and may share their mistakes");
      has_warned = true;
    }
  });
}

void check(const Options& /*options*/, Session& session) {
  RunReport report(session.format(), session.view(), session.style());
  check_cases(session, [&](std::span<Checked> ready) {
    std::string text;
    for (const auto& [examined, row] : ready) text += report.add(examined.result, row);
    session.write(text);
    for (const Checked& checked : ready) session.conclude(checked.examined.result);
  });
  session.write(report.finish());
  session.progress().say(fmt::format("{} ({:.1f} s)", report.summary(), session.progress().seconds()));
}

}  // namespace evigate::cli
