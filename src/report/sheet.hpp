#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/eval/statistics.hpp"
#include "evigate/report/reports.hpp"

// A report before it has a format. Every text in it is plain, and is escaped when it is rendered.
namespace evigate::report {

struct Bar {
  std::string label;
  Estimate estimate;
  bool is_bad = false;
};

struct Table {
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows{};
  std::vector<Bar> chart{};  ///< Shares, or changes in them.
};

/// What JUnit calls a test case, and SARIF a result.
struct Check {
  struct Problem {
    std::string rule;
    std::string message;
    bool is_note = false;
  };
  enum class State : std::uint8_t { passed, skipped, failed, broken };
  std::string name;
  State state = State::passed;
  std::vector<Problem> problems{};
  std::string detail{};
  std::string file{};
  std::size_t line = 0;
};

struct Sheet {
  std::string title;
  std::string verdict{};
  bool is_good = true;
  std::vector<std::string> notes{};
  std::vector<Table> tables{};
  std::vector<Check> checks{};
  std::string cards{};  ///< HTML, from `card_of`.
};

std::string render_text(const Sheet& sheet);
std::string render_markdown(const Sheet& sheet);
std::string render_html(const Sheet& sheet);
std::string render_junit(const Sheet& sheet);
std::string render_sarif(const Sheet& sheet);
/// In any format but JSON Lines.
std::string render_sheet(const Sheet& sheet, Format format);

/// For XML and HTML, without the characters that XML forbids.
std::string escaped(std::string_view text);
/// One case, with its answer's spans marked beside their evidence.
std::string card_of(const CaseResult& result, const Case& subject);

}  // namespace evigate::report
