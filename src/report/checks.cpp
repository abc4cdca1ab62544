// Sheets as JUnit XML and as SARIF 2.1.0.
#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "evigate/core/hash.hpp"
#include "report/sheet.hpp"

namespace evigate::report {
namespace {

using Json = nlohmann::ordered_json;
using State = Check::State;

/// From the working folder if it is below it, since code scanning matches files so.
std::string uri_of(const std::string& file) {
  const std::filesystem::path near =
      std::filesystem::absolute(file).lexically_normal().lexically_relative(std::filesystem::current_path());
  const bool is_below = !near.empty() && *near.begin() != "..";
  std::string uri = is_below ? "" : "file://";
  for (const char c : (is_below ? near : std::filesystem::absolute(file).lexically_normal()).string()) {
    const bool is_plain =
        (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || contains(std::string_view("0123456789/-_.~"), c);
    uri += is_plain ? std::string{c} : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

/// Brackets would make a link, and braces a placeholder.
std::string inert_message(std::string_view text) {
  std::string inert;
  for (const char c : text) {
    if (contains(std::string_view("[]\\"), c)) inert += '\\';
    inert.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  return inert;
}

}  // namespace

std::string render_junit(const Sheet& sheet) {
  const auto count = [&](State state) { return std::ranges::count(sheet.checks, state, &Check::state); };
  const std::string totals = fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}")", escaped(sheet.title),
                                         sheet.checks.size(), count(State::failed), count(State::broken));
  std::string out =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n<testsuite {0} skipped=\"{1}\">\n",
                  totals, count(State::skipped));
  for (const Check& check : sheet.checks) {
    out += fmt::format(R"(<testcase name="{}" classname="{}">)", escaped(check.name),
                       escaped(check.file.empty() ? sheet.title : check.file));
    const auto problem = std::ranges::find(check.problems, false, &Check::Problem::is_note);
    const std::string message =
        escaped(problem == check.problems.end() ? check.detail : problem->rule + ": " + problem->message);
    if (check.state == State::skipped) out += fmt::format(R"(<skipped message="{}"/>)", message);
    if (check.state >= State::failed)
      out += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", check.state == State::failed ? "failure" : "error", message,
                         escaped(check.detail));
    out += "</testcase>\n";
  }
  return out + "</testsuite>\n</testsuites>\n";
}

std::string render_sarif(const Sheet& sheet) {
  Json results = Json::array();
  std::set<std::string> rule_ids;
  for (const Check& check : sheet.checks) {
    for (const Check::Problem& problem : check.problems) {
      if (check.state < State::failed) break;
      rule_ids.insert(problem.rule);
      Json& result = results.emplace_back(
          Json{{"ruleId", problem.rule},
               {"level", problem.is_note ? "note" : "error"},
               {"message", {{"text", inert_message(check.name + ": " + problem.message)}}},
               {"partialFingerprints", {{"case/v1", sha256_hex(check.name + problem.rule + problem.message)}}}});
      if (check.file.empty()) continue;
      result["locations"].push_back({{"physicalLocation",
                                      {{"artifactLocation", {{"uri", uri_of(check.file)}}},
                                       {"region", {{"startLine", std::max<std::size_t>(check.line, 1)}}}}}});
    }
  }
  Json rules = Json::array();
  for (const std::string& id : rule_ids) rules.push_back({{"id", id}, {"shortDescription", {{"text", id}}}});
  Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  log["runs"].push_back({{"tool", {{"driver", {{"name", "Evigate"}, {"version", EVIGATE_VERSION}, {"rules", rules}}}}},
                         {"results", results}});
  return log.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace evigate::report
