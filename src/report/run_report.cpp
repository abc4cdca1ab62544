#include <fmt/format.h>

#include <charconv>
#include <map>

#include "evigate/policy/disclosure.hpp"
#include "report/sheet.hpp"

namespace evigate {
namespace {

using report::Check;

Check check_of(const CaseResult& result, const CaseRow& row) {
  Check check{result.id};
  const std::size_t colon = row.place.rfind(':');
  const std::string_view digits = std::string_view(row.place).substr(colon + 1);
  const bool has_line =
      colon != std::string::npos && std::from_chars(digits.begin(), digits.end(), check.line).ec == std::errc{};
  check.file = has_line ? row.place.substr(0, colon) : row.place;
  if (result.exit_code() == 0) return check;
  check.state = result.error ? Check::State::broken : Check::State::failed;
  check.detail = to_text(result, row.subject);
  if (result.error) check.problems.push_back({"error", result.error->describe()});
  if (result.expected)
    check.problems.push_back({"unexpected_result", fmt::format("expected {}, but got {}", name_of(*result.expected),
                                                               name_of(result.outcome))});
  for (const Finding& finding : result.findings)
    check.problems.push_back({finding.code, finding.message, finding.severity == Severity::note});
  if (std::ranges::all_of(check.problems, &Check::Problem::is_note))
    check.problems.push_back({std::string(name_of(result.outcome)), "the answer may not ship"});
  return check;
}

}  // namespace

struct RunReport::State {
  Format format;
  View view;
  TextStyle style;
  report::Sheet sheet{"Evigate"};
  EnumMap<Outcome, std::size_t> outcomes{};
  std::size_t cases = 0;
  std::size_t fixtures = 0;
  std::size_t as_expected = 0;
};

RunReport::RunReport(Format format, View view, TextStyle style)
    : state_(std::make_shared<State>(State{format, view, style})) {}

std::string RunReport::add(const CaseResult& result, const CaseRow& row) {
  State& state = *state_;
  ++state.cases;
  ++state.outcomes[state.view == View::end_user ? for_end_user(result).outcome : result.outcome];
  state.fixtures += result.expected ? 1 : 0;
  state.as_expected += result.expected == result.outcome ? 1 : 0;
  if (state.format == Format::jsonl) return to_json(result, row.subject, state.view) + '\n';
  if (state.format == Format::text) return to_text(result, row.subject, state.view, state.style);
  const CaseResult& shown = state.view == View::end_user ? for_end_user(result) : result;
  state.sheet.is_good = state.sheet.is_good && shown.exit_code() == 0;
  if (state.format == Format::html) state.sheet.cards += report::card_of(shown, row.subject);
  if (state.format != Format::html) state.sheet.checks.push_back(check_of(shown, row));
  return "";
}

std::string RunReport::summary() const {
  std::vector<std::string> parts;
  for (const Outcome outcome : all_of_enum<Outcome>()) {
    if (state_->outcomes[outcome] > 0)
      parts.push_back(fmt::format("{} {}", state_->outcomes[outcome], name_of(outcome)));
  }
  return fmt::format(
      "{}{}{}{}", counted(state_->cases, "case"), parts.empty() ? "" : ": ", fmt::join(parts, ", "),
      state_->fixtures == 0 ? "" : fmt::format("; {} of {} as expected", state_->as_expected, state_->fixtures));
}

std::string RunReport::finish() const {
  if (state_->format <= Format::jsonl) return "";
  report::Sheet sheet = state_->sheet;
  sheet.verdict = sheet.is_good ? "passed" : "failed";
  sheet.notes = {summary()};
  report::Table failing{"Failing cases", {"case", "finding", "why"}};
  std::map<std::string, std::size_t> by_rule;
  for (const Check& check : sheet.checks) {
    const auto problem = std::ranges::find(check.problems, false, &Check::Problem::is_note);
    if (problem == check.problems.end()) continue;
    failing.rows.push_back({check.name, problem->rule, problem->message});
    ++by_rule[problem->rule];
  }
  report::Table causes{"First findings", {"finding", "cases"}};
  for (const auto& [rule, count] : by_rule) causes.rows.push_back({rule, std::to_string(count)});
  sheet.tables = {std::move(causes), std::move(failing)};
  return render_sheet(sheet, state_->format);
}

}  // namespace evigate
