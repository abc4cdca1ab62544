#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "evigate/io/cases.hpp"
#include "evigate/io/report.hpp"

// Whole runs, for CI systems and for people. Link `evigate::report`.
namespace evigate {

struct Calibration;
struct Comparison;
struct ExperimentSummary;

enum class Format : std::uint8_t { text, jsonl, junit, markdown, html, sarif };
constexpr auto names_of(Format /*unused*/) {
  return std::to_array<std::string_view>({"text", "jsonl", "junit", "markdown", "html", "sarif"});
}

/// Takes a run's results in order. For one thread at a time.
class RunReport {
 public:
  explicit RunReport(Format format, View view = View::operator_view, TextStyle style = {});

  /// What can be written now. That is all of the case as text or JSON Lines, and else nothing.
  std::string add(const CaseResult& result, const CaseRow& row);
  /// The rest.
  [[nodiscard]] std::string finish() const;
  /// "3 cases: 2 accept, 1 reject".
  [[nodiscard]] std::string summary() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// `candidate` is the file that results point to, since code scanning takes none without a place.
std::string render(const Comparison& comparison, Format format, const std::string& candidate = "");
std::string render(const Calibration& calibration, Format format);
std::string render(const ExperimentSummary& summary, Format format);

}  // namespace evigate
