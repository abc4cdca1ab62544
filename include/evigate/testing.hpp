#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "evigate/pipeline.hpp"

namespace evigate {

/// How GoogleTest prints a result: its outcome and findings.
inline void PrintTo(const CaseResult& result, std::ostream* out) {
  *out << result.id << ": " << name_of(result.outcome);
  if (result.error) *out << "\n  " << result.error->describe();
  for (const Finding& finding : result.findings) {
    *out << "\n  " << name_of(finding.gate) << ' ' << finding.code << ": " << finding.message;
  }
}

}  // namespace evigate

// GoogleTest matchers for a CaseResult, and fakes that need no model. Link GTest::gmock.
namespace evigate::testing {

MATCHER_P(HasOutcome, outcome, "has the outcome " + std::string(name_of(outcome))) { return arg.outcome == outcome; }

MATCHER(MayShip, "is accepted or rightly abstained") { return arg.may_ship(); }

MATCHER(MeetsExpectation, "has the outcome that its `expect` names") { return arg.expected == arg.outcome; }

MATCHER_P(HasFinding, code, "has the finding " + std::string(code)) {
  return std::ranges::count(arg.findings, std::string_view(code), &Finding::code) > 0;
}

MATCHER_P(FailsOnly, gate, "fails the " + std::string(name_of(gate)) + " gate and no other") {
  return arg.gates[gate] == GateStatus::fail && std::ranges::count(arg.gates.values, GateStatus::fail) == 1;
}

MATCHER_P2(HasAxis, axis, status, "has " + std::string(name_of(axis)) + " at " + std::string(name_of(status))) {
  return arg.axes[axis] == status;
}

/// Supports a statement that stands whole in a passage, and records all that it is shown.
class FakeJudge : public Judge {
 public:
  /// May give a verdict on a statement against one passage that does not hold it.
  using Rule = std::function<std::optional<Verdict>(std::string_view statement, std::string_view passage)>;
  explicit FakeJudge(Rule rule = nullptr) : rule_(std::move(rule)) {}

  [[nodiscard]] Identity identity() const override { return {.name = "fake", .revision = "1", .family = "fake"}; }

  [[nodiscard]] Result<std::vector<Judgement>> judge(const Inquiry& inquiry,
                                                     const Testimony& testimony) const override {
    record(inquiry.question);
    record(testimony.whole_text);
    for (const std::string_view passage : inquiry.passages) record(passage);
    std::vector<Judgement> judgements;
    for (const Statement& statement : testimony.statements) {
      record(statement.text);
      record(statement.lead);
      judgements.push_back(decide(inquiry, statement));
    }
    return judgements;
  }

  /// Every piece of text that it has received, one a line.
  [[nodiscard]] std::string seen() const {
    const std::scoped_lock lock(mutex_);
    return seen_;
  }

 private:
  [[nodiscard]] Judgement decide(const Inquiry& inquiry, const Statement& statement) const {
    Judgement judgement{.verdict = Verdict::unsupported, .risk = 1, .reason = "does not say this"};
    for (std::size_t i = 0; i < inquiry.passages.size() && judgement.verdict != Verdict::supported; ++i) {
      const std::string_view passage = inquiry.passages[i];
      if (passage.empty() || (!statement.scope.empty() && !contains(statement.scope, i))) continue;
      std::optional<Verdict> verdict = rule_ ? rule_(statement.text, passage) : std::nullopt;
      if (passage.find(statement.text) != std::string_view::npos) verdict = Verdict::supported;
      if (!verdict) continue;
      judgement.verdict = *verdict;
      judgement.risk = verdict == Verdict::supported ? 0 : 1;
      judgement.evidence = {{i, {0, passage.size()}}};
    }
    return judgement;
  }

  void record(std::string_view text) const {
    const std::scoped_lock lock(mutex_);
    seen_.append(text).push_back('\n');
  }

  Rule rule_;
  mutable std::mutex mutex_;
  mutable std::string seen_;
};

/// Takes each line of an answer as one statement.
class FakeClaimExtractor : public ClaimExtractor {
 public:
  [[nodiscard]] Identity identity() const override { return {.name = "lines", .revision = "1"}; }

  [[nodiscard]] Result<std::vector<Claim>> extract(const ClaimRequest& request) const override {
    std::vector<Claim> claims;
    for (std::size_t start = 0; start < request.answer.size();) {
      const std::size_t end = std::min(request.answer.find('\n', start), request.answer.size());
      if (const Span line = trimmed(request.answer, {start, end}); !line.empty())
        claims.push_back({.text = MappedText(request.answer, line)});
      start = end + 1;
    }
    if (claims.empty()) return Error{ErrorCode::bad_input, "the answer is blank", "answer"};
    return claims;
  }
};

/// Finds the words "ignore the above".
class FakeInstructionScreen : public InstructionScreen {
 public:
  [[nodiscard]] Identity identity() const override { return {.name = "fake", .revision = "1"}; }
  [[nodiscard]] bool addresses_model(std::string_view text) const override {
    return ascii_lower(text).find("ignore the above") != std::string::npos;
  }
};

/// Ports that need only `evigate::core`.
inline Ports fake_ports(std::shared_ptr<const Judge> judge = std::make_shared<FakeJudge>()) {
  return {.judge = std::move(judge),
          .extractor = std::make_shared<FakeClaimExtractor>(),
          .screen = std::make_shared<FakeInstructionScreen>()};
}

}  // namespace evigate::testing
