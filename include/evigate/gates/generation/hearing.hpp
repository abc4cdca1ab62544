#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/core/pack_index.hpp"
#include "evigate/core/verdict.hpp"
#include "evigate/policy/authority.hpp"
#include "evigate/policy/clearance.hpp"
#include "evigate/ports/claim_extractor.hpp"
#include "evigate/ports/judge.hpp"

namespace evigate::gates {

/// What the corpus says of sentences, in their order.
using CorpusCheck = std::function<Result<std::vector<TriggerDecision>>(std::span<const std::string_view>)>;

struct GenerationInput {
  const Case& subject;
  const Bundle& bundle;  ///< With ids, and with what the pack knows of each passage.
  const std::vector<Claim>& claims;
  const std::vector<bool>& withheld;
  const AuthorityPolicy& policy;
  bool class_was_inferred;
  bool must_abstain;
  const Obligations* obligations;
  const PackIndex* pack;
  const Clearance* clearance;  ///< Null without a principal.
  Instant now;
  Deadline deadline;
  CorpusCheck ask_corpus{};  ///< Empty without a corpus.
};

struct GenerationReport : GateReport {
  EnumMap<Axis, AxisStatus> axes{};
  std::vector<ClaimResult> claims{};
  std::optional<double> risk{};
  bool abstained = false;
};

namespace generation {

/// A statement of the answer, and what has been found of it so far.
struct Heard {
  std::size_t claim = 0;
  std::vector<std::size_t> cited{};     ///< The usable passages that it cites, ascending.
  Judgement judgement{};                ///< Against the usable bundle.
  std::optional<Judgement> by_cited{};  ///< Against `cited` alone.
  std::string source_role{};
  std::optional<Finding> forbidden_source{};  ///< It rests on something that has no authority now.
  std::vector<std::string> queries{};         ///< The corpus doubts it, and these would settle it.
};

/// What the generation gate's checks share. Passages that are withheld, prohibited or superseded
/// are blank in all that the judge is shown.
class Hearing {
 public:
  Hearing(GenerationInput input, const Judge& its_judge) : in(std::move(input)), judge(its_judge) {
    report.status = GateStatus::pass;
    for (std::size_t i = 0; i < in.bundle.size(); ++i) {
      const bool usable = !in.withheld[i] && !lacks_authority(in.bundle[i]);
      texts_.push_back(usable ? std::string_view(in.bundle[i].text) : "");
    }
  }

  /// Why a passage may not be relied on, if it may not: `superseded_source` or `prohibited_source`.
  [[nodiscard]] std::optional<std::string_view> lacks_authority(const Passage& passage) const {
    const PackItem* item = in.pack == nullptr ? nullptr : in.pack->find(passage.item_id());
    if (item != nullptr && in.pack->successor(*item, in.now) != nullptr) return "superseded_source";
    if (!allows_source(in.policy, passage.source_class)) return "prohibited_source";
    return std::nullopt;
  }

  [[nodiscard]] bool is_usable(std::size_t passage) const { return !texts_[passage].empty(); }
  [[nodiscard]] std::size_t usable_count() const {
    return static_cast<std::size_t>(std::ranges::count_if(texts_, [](std::string_view text) { return !text.empty(); }));
  }
  [[nodiscard]] bool anything_withheld() const { return contains(in.withheld, true); }
  [[nodiscard]] bool has_claim(ClaimKind kind) const { return std::ranges::count(in.claims, kind, &Claim::kind) > 0; }
  [[nodiscard]] bool has_question() const { return !trimmed(in.subject.question).empty(); }
  [[nodiscard]] const Claim& claim_of(const Heard& each) const { return in.claims[each.claim]; }

  [[nodiscard]] Inquiry inquiry() const { return inquiry_into(texts_); }
  [[nodiscard]] Inquiry inquiry_into(std::span<const std::string_view> passages) const {
    return {in.subject.question, passages, in.deadline};
  }

  [[nodiscard]] Result<std::vector<Judgement>> ask(const Inquiry& about, std::vector<Statement> statements) const {
    return evigate::ask(judge, about, {std::move(statements), heard_text, std::max<std::size_t>(heard.size(), 1)});
  }

  [[nodiscard]] Result<std::optional<Answerability>> answerability() const {
    if (usable_count() == 0) return {Answerability{.answerable = false, .certain = true}};
    return judge.answerability(inquiry());
  }

  void mark(Axis axis, AxisStatus status) { report.axes[axis] = std::max(report.axes[axis], status); }

  /// Records a finding against an axis. One about a claim covers all of it unless it has a span.
  void find(Axis axis, Finding finding) {
    if (finding.claim && !finding.span) finding.span = in.claims[*finding.claim].text.source_span();
    if (finding.severity == Severity::fail) mark(axis, AxisStatus::fail);
    if (finding.severity == Severity::unverified) mark(axis, AxisStatus::unverified);
    report.add(std::move(finding));
  }

  GenerationInput in;
  const Judge& judge;
  std::vector<Heard> heard;
  std::string heard_text;  ///< The statements that the judge may see, together.
  bool has_open_conflict = false;
  GenerationReport report;

 private:
  std::vector<std::string_view> texts_;
};

}  // namespace generation
}  // namespace evigate::gates
