#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/session.hpp"
#include "evigate/batch.hpp"
#include "evigate/core/environment.hpp"
#include "evigate/core/threads.hpp"
#include "evigate/evigate.hpp"
#include "evigate/json_api.hpp"

namespace evigate::cli {
namespace {

struct Checked {
  CaseResult result;
  std::string report;
};

class Tally {
 public:
  void add(const CaseResult& result) {
    ++total_;
    ++by_outcome_[result.outcome];
    if (result.expected) ++(result.expected == result.outcome ? as_expected_ : unexpected_);
  }

  [[nodiscard]] std::size_t total() const { return total_; }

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

TextStyle style_for(const Session& session) {
  TextStyle style{.colour = session.writes_to_terminal() && !environment("NO_COLOR")};
  if (winsize size{};
      session.writes_to_terminal() && ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    style.width = size.ws_col;
  }
  return style;
}

Status check(const Options& options, Session& session) {
  const auto pipeline = make_pipeline(session.config());
  if (!pipeline) return pipeline.error();
  const View view = from_name<View>(options.view).value_or(View::operator_view);
  const TextStyle style = style_for(session);
  const bool as_json = options.format == "jsonl";
  Tally tally;
  const auto deliver = [&](const Checked& checked) {
    const CaseResult& result = checked.result;
    session.write(checked.report);
    session.raise_exit_code(result.exit_code());
    if (result.error && result.exit_code() > 1 && (as_json || !session.writes_to_terminal()))
      session.report(*result.error);
    tally.add(result);
    session.progress().checked(tally.total());
  };
  {
    OrderedBatch<Checked> batch(thread_count(session.config().judge.threads), deliver);
    std::size_t rows = 0;
    session.read_cases({}, [&](CaseRow row) {
      if (rows++ % options.shards != options.shard - 1) return;
      batch.submit([&, row = std::move(row)] {
        CaseResult result = check_row(*pipeline, row);
        std::string report =
            as_json ? to_json(result, row.subject, view) + '\n' : to_text(result, row.subject, view, style);
        return Checked{std::move(result), std::move(report)};
      });
    });
  }
  session.progress().say(tally.summary(session.progress().seconds()));
  return Done{};
}

}  // namespace

int run_check(const Options& options) {
  return Session::run(options, [&](Session& session) { return check(options, session); });
}

}  // namespace evigate::cli
