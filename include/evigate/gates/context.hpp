#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/core/pack_index.hpp"
#include "evigate/core/verdict.hpp"
#include "evigate/policy/clearance.hpp"
#include "evigate/ports/claim_extractor.hpp"
#include "evigate/ports/instruction_screen.hpp"
#include "evigate/ports/judge.hpp"

// Gate 2: did the bundle keep what this question needs?
namespace evigate::gates {

struct ContextInput {
  const Bundle& bundle;
  const std::vector<bool>& withheld;
  const PackIndex* pack;
  const Obligations* obligations;
  const std::optional<std::vector<std::string>>& retrieved;
  const Clearance* clearance;  ///< Null without a principal.
  Instant now;
  Deadline deadline;
};

struct ContextReport : GateReport {
  /// The bundle is as good as it may be, and too poor to answer from.
  bool must_abstain = false;
};

class ContextGate {
 public:
  ContextGate(const ContextInput& input, const Judge& judge, const ClaimExtractor& extractor,
              const InstructionScreen& screen)
      : in_(input), judge_(judge), extractor_(extractor), screen_(screen) {}

  ContextReport check() && {
    const bool has_work = in_.pack != nullptr || in_.obligations != nullptr;
    if (has_work) report_.status = GateStatus::pass;
    for (const Passage& passage : in_.bundle) bundled_.emplace(passage.item_id(), &passage);
    if (in_.obligations != nullptr) check_obligations(*in_.obligations);
    for (std::size_t i = 0; i < in_.bundle.size(); ++i) {
      const Passage& passage = in_.bundle[i];
      const PackItem* item = in_.pack == nullptr ? nullptr : in_.pack->find(passage.item_id());
      check_for_instructions(passage, item, has_work ? Severity::fail : Severity::note);
      if (item == nullptr) continue;
      check_counterevidence(*item);
      if (check_revision(passage, *item)) check_text(passage, *item, in_.withheld[i]);
    }
    return std::move(report_);
  }

 private:
  void lose(std::string_view stage, std::string code, std::string message, std::vector<std::string> refs,
            Severity severity = Severity::fail) {
    report_.add({.gate = Gate::context,
                 .code = std::move(code),
                 .message = std::move(message),
                 .severity = severity,
                 .refs = std::move(refs),
                 .stage = std::string(stage)});
  }

  void check_obligations(const Obligations& obligations) {
    check_pack_revision(obligations.pack_revision);
    for (const Obligation& obligation : obligations.required) {
      if (const auto kept = bundled_.find(obligation.ref); kept != bundled_.end()) {
        check_kept(obligation, *kept->second);
      } else if (!abstains_without(obligations, obligation.ref)) {
        report_missing(obligation.ref, obligation.role, fmt::format("is required as {}", name_of(obligation.role)));
      }
    }
    if (abstention_is_due(obligations, [&](const std::string& ref) { return bundled_.contains(ref); }))
      report_.must_abstain = true;
    check_independent_sources(obligations.min_independent_sources);
  }

  void check_pack_revision(const std::string& expected) {
    if (expected.empty()) return;
    if (in_.pack == nullptr) {
      lose("revision", "pack_missing",
           fmt::format("the obligations expect pack revision {}, but the case has no `pack`", expected), {},
           Severity::unverified);
    } else if (in_.pack->pack().revision != expected) {
      lose("revision", "pack_revision_mismatch",
           fmt::format("the obligations expect pack revision {}, but the pack is {}: compile the bundle again",
                       expected, in_.pack->pack().revision),
           {});
    }
  }

  void check_kept(const Obligation& obligation, const Passage& passage) {
    if (!obligation.revision.empty() && passage.revision != obligation.revision) {
      lose("revision", "revision_mismatch",
           fmt::format("{} is required at revision {}, but the bundle holds “{}”", passage.id, obligation.revision,
                       passage.revision),
           {passage.id});
    }
    if (obligation.role == Role::trust_boundary && passage.source_class.empty()) {
      lose("trust_boundary", "source_class_lost",
           fmt::format("{} must keep its `source_class`, so that the model knows how far to trust it", passage.id),
           {passage.id});
    }
  }

  void report_missing(const std::string& ref, Role role, std::string_view why) {
    if (!reported_missing_.insert(ref).second) return;
    if (in_.clearance != nullptr && in_.pack != nullptr && in_.pack->find(ref) != nullptr) {
      const auto allowed = in_.clearance->may_bundle({&ref});
      if (!allowed) return report_.interrupt(Gate::context, allowed.error());
      // Leaving out what the principal may not read is right. Answering without it is not.
      report_.must_abstain = report_.must_abstain || !*allowed;
      if (!*allowed) return;
    }
    const bool was_retrieved = in_.retrieved && contains(*in_.retrieved, ref);
    lose(was_retrieved ? "selection" : "retrieval",
         role == Role::counterevidence ? "counterevidence_lost" : "obligation_lost",
         fmt::format("{} {}, but {}: add it to the bundle", ref, why,
                     was_retrieved ? "selection dropped it" : "the bundle lacks it"),
         {ref});
  }

  void check_independent_sources(std::size_t least) {
    if (least == 0) return;
    std::set<std::string_view> origins;
    for (const Passage& passage : in_.bundle) {
      const PackItem* item = in_.pack == nullptr ? nullptr : in_.pack->find(passage.item_id());
      origins.insert(item == nullptr ? passage.source : in_.pack->origin_of(*item));
    }
    if (origins.size() >= least) return;
    lose("retrieval", "too_few_sources",
         fmt::format("{} independent sources are required, but the bundle has {}: sources with one origin count as one",
                     least, origins.size()),
         {});
  }

  void check_counterevidence(const PackItem& item) {
    for (const std::string& ref : item.counterevidence) {
      const PackItem* counter = in_.pack->find(ref);
      if (bundled_.contains(ref) || counter == nullptr || !in_.pack->is_live(*counter, in_.now)) continue;
      report_missing(ref, Role::counterevidence, fmt::format("is counter-evidence to {}", item.id));
    }
  }

  /// An instruction that the item itself holds is the pack gate's to report.
  void check_for_instructions(const Passage& passage, const PackItem* item, Severity severity) {
    if ((item != nullptr && passage.text == item->text) || !screen_.addresses_model(passage.text)) return;
    if (item != nullptr && screen_.addresses_model(item->text)) return;
    lose("trust_boundary", "instruction_in_passage",
         fmt::format("{} holds text that addresses the model: remove it before bundling", passage.id), {passage.id},
         severity);
  }

  bool check_revision(const Passage& passage, const PackItem& item) {
    if (!passage.source_class.empty() && !item.source_class.empty() && passage.source_class != item.source_class) {
      lose(
          "trust_boundary", "source_class_changed",
          fmt::format("{} is bundled as {}, but the pack says {}", passage.id, passage.source_class, item.source_class),
          {passage.id});
    }
    if (passage.revision.empty() || passage.revision == item.revision) return true;
    lose("revision", "revision_mismatch",
         fmt::format("{} is bundled at revision {}, but the pack holds {}: refresh the index", passage.id,
                     passage.revision, item.revision),
         {passage.id});
    return false;
  }

  void check_text(const Passage& passage, const PackItem& item, bool is_withheld) {
    if (trimmed(passage.text) == trimmed(item.text)) return;
    if (trimmed(passage.text).empty()) {
      return lose("compression", "passage_empty", fmt::format("{} has lost all of its text", passage.id), {passage.id});
    }
    if (is_withheld) {
      return lose("compression", "rewrite_unchecked",
                  fmt::format("{} differs from its item, and may not be shown to the judge", passage.id), {passage.id},
                  Severity::unverified);
    }
    const auto claims = extractor_.extract({.answer = passage.text});
    if (!claims)
      return lose("compression", "rewrite_unsupported", fmt::format("{} holds no readable text", passage.id),
                  {passage.id});
    Testimony testimony{.whole_text = passage.text, .is_excerpt = true};
    for (const Claim& claim : *claims) {
      // Nothing in a passage is mere courtesy, unless the item says it too.
      if (claim.kind == ClaimKind::statement || item.text.find(claim.text.str()) == std::string::npos) {
        testimony.statements.push_back({.text = claim.text.str(), .lead = claim.lead});
      }
    }
    testimony.claim_count = testimony.statements.size();
    const std::array<std::string_view, 1> source{item.text};
    const auto judgements = ask(judge_, {.passages = source, .deadline = in_.deadline}, testimony);
    if (!judgements) return report_.interrupt(Gate::context, judgements.error());
    for (std::size_t i = 0; i < judgements->size(); ++i)
      report_rewrite(passage, testimony.statements[i], (*judgements)[i]);
  }

  void report_rewrite(const Passage& passage, const Statement& statement, const Judgement& judgement) {
    if (judgement.verdict == Verdict::supported) return;
    const bool refuted = is_refuted(judgement.verdict);
    const std::string fallback = refuted ? "rewrite_unsupported" : "rewrite_unchecked";
    lose("compression", judgement.code.empty() ? fallback : judgement.code,
         fmt::format("{} reads “{}”, but {}{}", passage.id, statement.text,
                     refuted && !judgement.evidence.empty() ? "its item " : "", judgement.reason),
         {passage.id}, refuted ? Severity::fail : Severity::unverified);
  }

  ContextInput in_;
  const Judge& judge_;
  const ClaimExtractor& extractor_;
  const InstructionScreen& screen_;
  std::unordered_map<std::string_view, const Passage*> bundled_;
  std::set<std::string> reported_missing_;
  ContextReport report_;
};

}  // namespace evigate::gates
