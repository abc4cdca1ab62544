#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "evigate/gates/generation/hearing.hpp"

// Gives each statement its verdict against the bundle.
namespace evigate::gates::generation {

/// Tells whether a claim repeats words of a withheld passage, or names one.
class EchoCheck {
 public:
  explicit EchoCheck(const GenerationInput& in) {
    for (std::size_t i = 0; i < in.bundle.size(); ++i) {
      if (!in.withheld[i]) continue;
      const std::string_view text = texts_.emplace_back(ascii_lower(trimmed(in.bundle[i].text)));
      for (std::size_t at = 0; at + run <= text.size(); ++at) runs_.insert(text.substr(at, run));
      if (text.size() < run && !text.empty()) short_texts_.push_back(text.substr(0, text.find_last_not_of(".!") + 1));
      // A position is no secret, and would match every digit.
      if (in.bundle[i].id != std::to_string(i + 1))
        short_texts_.emplace_back(texts_.emplace_back(ascii_lower(in.bundle[i].id)));
    }
  }

  [[nodiscard]] bool echoes(std::string_view claim) const {
    if (texts_.empty()) return false;
    const std::string lower = ascii_lower(claim);
    for (std::size_t at = 0; at + run <= lower.size(); ++at) {
      if (runs_.contains(std::string_view(lower).substr(at, run))) return true;
    }
    return std::ranges::any_of(short_texts_,
                               [&](std::string_view text) { return lower.find(text) != std::string::npos; });
  }

 private:
  static constexpr std::size_t run = 20;
  std::deque<std::string> texts_;
  std::unordered_set<std::string_view> runs_;
  std::vector<std::string_view> short_texts_;
};

/// Lists every claim in the report, and the statements that the judge may see in `heard`.
inline void admit_claims(Hearing& hearing) {
  const GenerationInput& in = hearing.in;
  const EchoCheck echo(in);
  // Any claim may put a withheld passage in other words.
  const bool may_leak = hearing.anything_withheld() && hearing.judge.identity().is_remote;
  for (std::size_t index = 0; index < in.claims.size(); ++index) {
    const Claim& claim = in.claims[index];
    ClaimResult& result = hearing.report.claims.emplace_back(ClaimResult{.span = claim.text.source_span()});
    Heard heard{.claim = index};
    bool is_tainted = may_leak || echo.echoes(claim.text.str()) || echo.echoes(claim.lead);
    std::vector<std::size_t> cited;
    for (const Citation& citation : claim.citations)
      cited.insert(cited.end(), citation.passages.begin(), citation.passages.end());
    std::ranges::sort(cited);
    cited.erase(std::ranges::unique(cited).begin(), cited.end());
    for (const std::size_t passage : cited) {
      is_tainted = is_tainted || in.withheld[passage];
      if (!in.withheld[passage]) result.cited.push_back(in.bundle[passage].id);
      if (hearing.is_usable(passage)) heard.cited.push_back(passage);
    }
    if (claim.kind != ClaimKind::statement) {
      result.verdict = Verdict::no_claim;
      result.reason =
          claim.kind == ClaimKind::filler ? "states no fact" : "says what the sources lack, or that they disagree";
    } else if (is_tainted) {
      result.reason = "draws on a passage that is withheld from the judge";
      hearing.find(
          Axis::context_faithfulness,
          {.code = "claim_unverified", .message = result.reason, .severity = Severity::unverified, .claim = index});
    } else {
      hearing.heard_text.append(claim.text.str()).push_back('\n');
      hearing.heard.push_back(std::move(heard));
    }
  }
}

/// A statement is first read against what it cites. Most pass there, which settles two axes at
/// once; the rest get a second reading against the whole bundle.
inline Status judge_support(Hearing& hearing) {
  std::vector<Statement> statements;
  statements.reserve(hearing.heard.size());
  for (const Heard& heard : hearing.heard) statements.push_back(hearing.claim_of(heard).statement(heard.cited));
  auto first = hearing.ask(hearing.inquiry(), std::exchange(statements, {}));
  if (!first) return first.error();

  std::vector<Heard*> retried;
  const std::size_t usable = hearing.usable_count();
  for (std::size_t i = 0; i < first->size(); ++i) {
    Heard& heard = hearing.heard[i];
    heard.judgement = std::move((*first)[i]);
    if (heard.cited.empty()) continue;
    heard.by_cited = heard.judgement;
    if (heard.judgement.verdict != Verdict::supported && heard.cited.size() < usable) {
      retried.push_back(&heard);
      statements.push_back(hearing.claim_of(heard).statement());
    }
  }
  auto second = hearing.ask(hearing.inquiry(), std::move(statements));
  if (!second) return second.error();
  for (std::size_t i = 0; i < retried.size(); ++i) {
    // A rule's account of the cited passage says more than a second failure would.
    const bool keeps_first = !retried[i]->judgement.code.empty() && (*second)[i].verdict != Verdict::supported;
    if (!keeps_first) retried[i]->judgement = std::move((*second)[i]);
  }
  return Done{};
}

inline Finding refutation(const Hearing& hearing, const Heard& heard) {
  const Judgement& judgement = heard.judgement;
  const bool contradicted = judgement.verdict == Verdict::contradicted;
  Finding finding{.code = judgement.code.empty() ? "claim_" + std::string(name_of(judgement.verdict)) : judgement.code,
                  .message = judgement.reason,
                  .claim = heard.claim,
                  .kind = contradicted ? FailureKind::evidence_ignored : FailureKind::memory_mixed_unmarked};
  if (!judgement.evidence.empty()) {
    const std::size_t passage = judgement.evidence[0].passage;
    const std::string& id = hearing.in.bundle[passage].id;
    finding.message = fmt::format("{}{} {}", id == std::to_string(passage + 1) ? "passage " : "", id, judgement.reason);
    finding.refs = {id};
  }
  if (const Span span = hearing.claim_of(heard).text.locate(judgement.fault.value_or(Span{})); !span.empty())
    finding.span = span;
  return finding;
}

/// Writes the verdicts into the report, once every other check has had its say on them.
inline void report_support(Hearing& hearing) {
  hearing.mark(Axis::context_faithfulness, hearing.heard.empty() ? AxisStatus::not_required : AxisStatus::pass);
  for (Heard& heard : hearing.heard) {
    Judgement& judgement = heard.judgement;
    if (is_refuted(judgement.verdict) && hearing.anything_withheld()) {
      judgement = {.reason = "may rest on a passage that is withheld from the judge"};
      heard.by_cited.reset();
    }
    ClaimResult& result = hearing.report.claims[heard.claim];
    result.verdict = judgement.verdict;
    result.risk = judgement.risk;
    result.reason = judgement.reason;
    result.evidence = judgement.evidence;
    result.source_role = heard.source_role;
    if (judgement.risk) hearing.report.risk = std::max(hearing.report.risk.value_or(0), *judgement.risk);
    if (judgement.verdict == Verdict::supported && !judgement.evidence.empty()) {
      result.source_role = hearing.in.bundle[judgement.evidence[0].passage].source_class;
    } else if (is_refuted(judgement.verdict)) {
      Finding finding = refutation(hearing, heard);
      result.reason = finding.message;
      hearing.find(Axis::context_faithfulness, std::move(finding));
      if (heard.forbidden_source) hearing.find(Axis::context_faithfulness, *heard.forbidden_source);
    } else if (judgement.verdict == Verdict::unverified) {
      hearing.find(Axis::context_faithfulness, {.code = heard.queries.empty() ? "claim_unverified" : judgement.code,
                                                .message = judgement.reason,
                                                .severity = Severity::unverified,
                                                .claim = heard.claim,
                                                .queries = heard.queries});
    } else if (judgement.verdict == Verdict::parametric) {
      hearing.find(
          Axis::factuality,
          {.code = "claim_not_checked", .message = judgement.reason, .severity = Severity::note, .claim = heard.claim});
    }
  }
}

}  // namespace evigate::gates::generation
