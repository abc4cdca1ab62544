#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/names.hpp"
#include "evigate/core/result.hpp"
#include "evigate/core/span.hpp"

namespace evigate {

enum class Outcome : std::uint8_t { accept, abstained, unverified, reject, error };
constexpr auto names_of(Outcome /*unused*/) {
  return std::to_array<std::string_view>({"accept", "abstained", "unverified", "reject", "error"});
}

enum class Gate : std::uint8_t { pack, context, authorization, generation };
constexpr auto names_of(Gate /*unused*/) {
  return std::to_array<std::string_view>({"pack", "context", "authorization", "generation"});
}

/// Ordered, so that the worse of two is the greater.
enum class GateStatus : std::uint8_t { skipped, pass, unverified, fail };
constexpr auto names_of(GateStatus /*unused*/) {
  return std::to_array<std::string_view>({"skipped", "pass", "unverified", "fail"});
}

enum class Axis : std::uint8_t {
  answer_accuracy,
  factuality,
  context_faithfulness,
  citation_entailment,
  conflict_resolution,
  abstention,
};
constexpr auto names_of(Axis /*unused*/) {
  return std::to_array<std::string_view>({"answer_accuracy", "factuality", "context_faithfulness",
                                          "citation_entailment", "conflict_resolution", "abstention"});
}

/// Ordered, so that the worse of two is the greater.
enum class AxisStatus : std::uint8_t { not_checked, not_required, pass, unverified, fail };
constexpr auto names_of(AxisStatus /*unused*/) {
  return std::to_array<std::string_view>({"not_checked", "not_required", "pass", "unverified", "fail"});
}

enum class Verdict : std::uint8_t { supported, contradicted, unsupported, parametric, unverified, no_claim };
constexpr auto names_of(Verdict /*unused*/) {
  return std::to_array<std::string_view>(
      {"supported", "contradicted", "unsupported", "parametric", "unverified", "no_claim"});
}

constexpr bool is_refuted(Verdict verdict) {
  return verdict == Verdict::contradicted || verdict == Verdict::unsupported;
}

/// The eight ways in which generation goes wrong.
enum class FailureKind : std::uint8_t {
  evidence_ignored,
  memory_mixed_unmarked,
  conflict_misjudged,
  authority_misjudged,
  citation_mismatch,
  abstention_failure,
  truth_faithfulness_gap,
  judge_bias,
};
constexpr auto names_of(FailureKind /*unused*/) {
  return std::to_array<std::string_view>({"evidence_ignored", "memory_mixed_unmarked", "conflict_misjudged",
                                          "authority_misjudged", "citation_mismatch", "abstention_failure",
                                          "truth_faithfulness_gap", "judge_bias"});
}

/// What a finding does to its gate.
enum class Severity : std::uint8_t { note, unverified, fail };
constexpr auto names_of(Severity /*unused*/) { return std::to_array<std::string_view>({"note", "unverified", "fail"}); }

struct Finding {
  Gate gate = Gate::generation;
  std::string code{};
  std::string message{};
  Severity severity = Severity::fail;
  std::vector<std::string> refs{};  ///< Every passage or item that the message names or quotes.
  std::optional<std::size_t> claim{};
  std::optional<Span> span{};  ///< In the answer.
  std::optional<FailureKind> kind{};
  std::string stage{};                 ///< Where the context gate's loss arose.
  std::vector<std::string> queries{};  ///< What to retrieve with, to settle a doubt.
};

/// A stretch of the bundle's passage at index `passage`.
struct Evidence {
  std::size_t passage = 0;
  Span span{};
};

struct ClaimResult {
  Span span{};
  Verdict verdict = Verdict::unverified;
  std::optional<double> risk{};
  std::string reason{};
  std::vector<std::string> cited{};
  std::vector<Evidence> evidence{};
  std::string source_role{};  ///< The class of the source that it rests on.
};

/// An array that is indexed by an enum.
template <class Enum, class Value>
struct EnumMap {
  std::array<Value, names_of(Enum{}).size()> values{};
  Value& operator[](Enum key) { return values.at(static_cast<std::size_t>(key)); }
  const Value& operator[](Enum key) const { return values.at(static_cast<std::size_t>(key)); }
};

template <class Enum>
constexpr auto all_of_enum() {
  std::array<Enum, names_of(Enum{}).size()> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all.at(i) = static_cast<Enum>(i);
  return all;
}

/// What one gate found.
struct GateReport {
  GateStatus status = GateStatus::skipped;
  std::vector<Finding> findings{};
  std::optional<Error> error{};  ///< Why the gate could not finish.

  void add(Finding finding) {
    if (finding.severity == Severity::fail) status = GateStatus::fail;
    if (finding.severity == Severity::unverified) status = std::max(status, GateStatus::unverified);
    findings.push_back(std::move(finding));
  }

  void interrupt(Gate gate, const Error& cause) {
    add({.gate = gate,
         .code = cause.code == ErrorCode::deadline ? "deadline_passed" : "dependency_failed",
         .message = cause.describe(),
         .severity = Severity::unverified});
    if (cause.code != ErrorCode::deadline) error = cause;
  }
};

}  // namespace evigate
