#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/result.hpp"
#include "evigate/core/span.hpp"
#include "evigate/core/time.hpp"
#include "evigate/core/verdict.hpp"
#include "evigate/ports/identity.hpp"

namespace evigate {

/// What a judge reads. The views live for the length of the call.
struct Inquiry {
  std::string_view question{};
  std::span<const std::string_view> passages{};
  Deadline deadline{};
};

struct Statement {
  std::string_view text{};
  std::string_view lead{};  ///< Helps to read the text; is not itself judged.
  bool needs_question = false;
  std::vector<std::size_t> scope{};  ///< The passages that may support it, ascending. Empty: all.
};

/// Statements from one text.
struct Testimony {
  std::vector<Statement> statements{};
  std::string_view whole_text{};  ///< A condition counts as kept if it stands anywhere in here.
  std::size_t claim_count = 1;    ///< In the whole text: each further claim is another chance to err.
  bool is_excerpt = false;        ///< The text stands in for its source, so it must keep quantities too.
};

/// The risks that rules report: high or low enough to lie beyond every profile's threshold.
inline constexpr double proven_wrong_risk = 0.99;
inline constexpr double proven_right_risk = 0.005;

struct Judgement {
  Verdict verdict = Verdict::unverified;  ///< supported, contradicted, unsupported or unverified.
  std::optional<double> risk{};
  std::vector<Evidence> evidence{};  ///< Most telling first.
  std::optional<Span> fault{};       ///< The words at fault, in the statement's text.
  std::string code{};                ///< A finding's code, where the verdict alone does not give it.
  std::string reason{};              ///< For a refuted statement, reads on from the name of its first evidence.
  /// It says something new of a thing in the passages, and so cannot be general knowledge.
  bool invents_specifics = false;
  std::vector<std::size_t> unrelated{};  ///< Passages in its scope that have nothing to do with it.
};

/// Two passages that may answer the question differently.
struct Conflict {
  Evidence first{};
  Evidence second{};
  double likelihood = 0;
  std::optional<std::size_t> outdated{};  ///< The passage whose own words mark it as the older.
  bool is_likely = true;                  ///< False for a pair that was compared and found to agree.
};

struct Answerability {
  bool answerable = false;
  bool certain = false;  ///< Sure enough to fail an answer over.
  double likelihood = 0;
  std::vector<Evidence> evidence{};
};

class Judge : public Port {
 public:
  /// One judgement for each statement, in order.
  [[nodiscard]] virtual Result<std::vector<Judgement>> judge(const Inquiry& inquiry,
                                                             const Testimony& testimony) const = 0;

  /// Does now what the first call would have to, such as loading a model.
  [[nodiscard]] virtual Status get_ready() const { return Done{}; }

  /// The likeliest first. Nothing if this judge cannot tell.
  [[nodiscard]] virtual Result<std::optional<std::vector<Conflict>>> find_conflicts(const Inquiry& /*inquiry*/) const {
    return {std::nullopt};
  }

  /// Whether the passages answer the question. Nothing if this judge cannot tell.
  [[nodiscard]] virtual Result<std::optional<Answerability>> answerability(const Inquiry& /*inquiry*/) const {
    return {std::nullopt};
  }
};

/// Calls a judge, and holds it to its contract: a missing verdict is never a pass.
inline Result<std::vector<Judgement>> ask(const Judge& judge, const Inquiry& inquiry, const Testimony& testimony) {
  if (testimony.statements.empty()) return std::vector<Judgement>{};
  auto judgements = judge.judge(inquiry, testimony);
  if (!judgements) return judgements;
  const auto is_sound = [&](const Judgement& judgement) {
    return judgement.verdict != Verdict::parametric && judgement.verdict != Verdict::no_claim &&
           std::ranges::all_of(judgement.evidence, [&](const Evidence& evidence) {
             return evidence.passage < inquiry.passages.size() && evidence.span.start <= evidence.span.end &&
                    evidence.span.end <= inquiry.passages[evidence.passage].size();
           });
  };
  if (judgements->size() != testimony.statements.size() || !std::ranges::all_of(*judgements, is_sound)) {
    return Error{ErrorCode::dependency, "the judge did not give one sound verdict for each claim"};
  }
  return judgements;
}

}  // namespace evigate
