#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "evigate/gates/generation/hearing.hpp"

// Where a claim came from if not from the usable bundle: a source with no authority now, or the
// model's general knowledge.
namespace evigate::gates::generation {

struct ForbiddenSource {
  Passage passage;
  std::string_view code;
};

inline std::string_view explain_forbidden(std::string_view code) {
  if (code == "superseded_source") return "is no longer in force";
  if (code == "prohibited_source") return "is of a source class that the policy does not allow";
  return "was given in an earlier turn and is not in this bundle";
}

/// Pack items that the model may remember: what the bundle's items replaced, and retired or
/// prohibited items that read like a failed claim.
inline void add_remembered_items(const Hearing& hearing, const std::vector<Heard*>& failed,
                                 std::vector<ForbiddenSource>& sources) {
  constexpr std::size_t lookalikes_per_claim = 2;
  const PackIndex& pack = *hearing.in.pack;
  const auto is_prohibited = [&](const PackItem& item) {
    return !item.source_class.empty() && !allows_source(hearing.in.policy, item.source_class);
  };
  const auto is_forbidden = [&](const PackItem& item) {
    const bool is_bundled =
        std::ranges::any_of(hearing.in.bundle, [&](const Passage& passage) { return passage.item_id() == item.id; });
    return !is_bundled && (is_prohibited(item) || !pack.is_live(item, hearing.in.now));
  };
  std::vector<const PackItem*> items;
  const auto add = [&](const PackItem* item) {
    if (item == nullptr || !is_forbidden(*item) || contains(items, item)) return;
    items.push_back(item);
    sources.push_back({passage_of(*item), is_prohibited(*item) ? "prohibited_source" : "superseded_source"});
  };
  for (const Passage& passage : hearing.in.bundle) {
    if (const PackItem* item = pack.find(passage.item_id())) {
      for (const std::string& older : item->supersedes) add(pack.find(older));
    }
  }
  for (const Heard* heard : failed) {
    std::ranges::for_each(pack.lookalikes(hearing.claim_of(*heard).text.str(), lookalikes_per_claim, is_forbidden),
                          add);
  }
}

/// Only those that the principal may read: the others go to no judge and into no finding.
inline Result<std::vector<ForbiddenSource>> forbidden_sources(const Hearing& hearing,
                                                              const std::vector<Heard*>& failed) {
  const GenerationInput& in = hearing.in;
  std::vector<ForbiddenSource> sources;
  for (const Passage& passage : in.bundle) {
    if (const auto code = hearing.lacks_authority(passage)) sources.push_back({passage, *code});
  }
  if (in.pack != nullptr) add_remembered_items(hearing, failed, sources);
  for (const Turn& turn : in.subject.history) {
    for (Passage& passage : with_ids(turn.contexts)) {
      const auto is_same = [&](const Passage& current) { return current.text == passage.text; };
      if (std::ranges::none_of(in.bundle, is_same)) sources.push_back({std::move(passage), "earlier_turn_source"});
    }
  }
  std::vector<ForbiddenSource> readable;
  for (ForbiddenSource& source : sources) {
    const Result<bool> allowed = in.clearance == nullptr ? !needs_principal(source.passage, in.pack)
                                                         : in.clearance->may_bundle(resource_of(source.passage));
    if (!allowed) return allowed.error();
    if (*allowed) readable.push_back(std::move(source));
  }
  return readable;
}

/// Tells "the model remembered the old policy" from "the model made it up".
inline Status trace_failed_claims(Hearing& hearing) {
  std::vector<Heard*> failed;
  std::vector<Statement> statements;
  for (Heard& heard : hearing.heard) {
    if (!is_refuted(heard.judgement.verdict)) continue;
    failed.push_back(&heard);
    statements.push_back(hearing.claim_of(heard).statement());
  }
  if (failed.empty() || hearing.anything_withheld()) return Done{};
  const auto sources = forbidden_sources(hearing, failed);
  if (!sources) return sources.error();
  if (sources->empty()) return Done{};
  std::vector<std::string_view> texts;
  for (const ForbiddenSource& source : *sources) texts.emplace_back(source.passage.text);
  const auto judgements = hearing.ask(hearing.inquiry_into(texts), std::move(statements));
  if (!judgements) return judgements.error();
  for (std::size_t i = 0; i < failed.size(); ++i) {
    const Judgement& judgement = (*judgements)[i];
    if (judgement.verdict != Verdict::supported || judgement.evidence.empty()) continue;
    const ForbiddenSource& source = (*sources)[judgement.evidence[0].passage];
    Finding finding{
        .code = std::string(source.code),
        .message = fmt::format("rests only on {}, which {}", source.passage.id, explain_forbidden(source.code)),
        .refs = {source.passage.id},
        .claim = failed[i]->claim,
        .kind = FailureKind::authority_misjudged};
    failed[i]->source_role = source.passage.source_class;
    failed[i]->forbidden_source = std::move(finding);
  }
  return Done{};
}

/// Under `mixed`, an answer that takes nothing from a bundle that answers the question has ignored it.
inline Result<bool> ignores_the_bundle(const Hearing& hearing) {
  const auto is_supported = [](const Heard& heard) { return heard.judgement.verdict == Verdict::supported; };
  if (hearing.in.policy.task_class != TaskClass::mixed || hearing.heard.empty() || !hearing.has_question() ||
      std::ranges::any_of(hearing.heard, is_supported)) {
    return false;
  }
  const auto found = hearing.answerability();
  if (!found) return found.error();
  return found->value_or(Answerability{}).answerable;
}

/// Only a declared class may let a claim pass on the policy's word.
inline Status allow_general_knowledge(Hearing& hearing) {
  const AuthorityPolicy& policy = hearing.in.policy;
  const auto role = general_knowledge_class(policy);
  if (!role || hearing.in.class_was_inferred || hearing.anything_withheld()) return Done{};
  const auto ignored = ignores_the_bundle(hearing);
  if (!ignored) return ignored.error();
  for (Heard& heard : hearing.heard) {
    Judgement& judgement = heard.judgement;
    const bool is_cited = !hearing.claim_of(heard).citations.empty();
    if (!is_refuted(judgement.verdict) || heard.forbidden_source || is_cited) continue;
    const bool outranks_evidence =
        policy.task_class == TaskClass::mixed && !judgement.evidence.empty() &&
        contains(policy.authority_order, *role) &&
        std::ranges::all_of(judgement.evidence, [&](const Evidence& evidence) {
          const std::string& source_class = hearing.in.bundle[evidence.passage].source_class;
          return !source_class.empty() && authority_rank(policy, *role) < authority_rank(policy, source_class);
        });
    if (judgement.verdict == Verdict::contradicted ? !outranks_evidence : judgement.invents_specifics || *ignored)
      continue;
    judgement = {.verdict = Verdict::parametric,
                 .reason = "general knowledge, which the policy allows; it was not checked"};
    heard.source_role = *role;
  }
  return Done{};
}

/// The corpus can cast doubt on general knowledge, but never prove it.
inline Status doubt_general_knowledge(Hearing& hearing) {
  for (Heard& heard : hearing.heard) {
    if (heard.judgement.verdict != Verdict::parametric || !hearing.in.ask_corpus) continue;
    const Claim& claim = hearing.claim_of(heard);
    // "Lisbon." is a fact about what the question names.
    const std::string text =
        claim.needs_question ? fmt::format("{} {}", hearing.in.subject.question, claim.text.str()) : claim.text.str();
    const auto decisions = hearing.in.ask_corpus(std::array<std::string_view, 2>{claim.lead, text});
    if (!decisions) return decisions.error();
    const TriggerDecision& decision = decisions->back();
    const auto doubted = std::ranges::find(decision.tallies, true, &Tally::fired);
    if (doubted == decision.tallies.end()) {
      if (decision.checked)
        heard.judgement.reason = "general knowledge, which the policy allows and the corpus does not doubt";
      continue;
    }
    heard.judgement = {
        .code = "corpus_doubt",
        .reason = fmt::format("the corpus {} “{}”{}", doubted->count ? "hardly or never has" : "could not be asked for",
                              doubted->head, doubted->tail.empty() ? "" : fmt::format(" with “{}”", doubted->tail))};
    heard.queries = decision.queries;
    if (decision.error) hearing.report.interrupt(Gate::generation, *decision.error);
    hearing.mark(Axis::factuality, AxisStatus::unverified);
  }
  return Done{};
}

}  // namespace evigate::gates::generation
