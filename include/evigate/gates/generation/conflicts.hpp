#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "evigate/gates/generation/hearing.hpp"

// The conflict_resolution axis.
namespace evigate::gates::generation {

/// Two passages that disagree, or may.
struct Dispute {
  std::array<std::size_t, 2> passages;
  bool is_known = false;  ///< If not, it counts only once a claim takes a side.
  std::optional<std::size_t> outdated{};
};

class Disputes {
 public:
  void add(const Dispute& dispute) {
    if (seen_.insert(std::minmax(dispute.passages[0], dispute.passages[1])).second) all_.push_back(dispute);
  }
  [[nodiscard]] const std::vector<Dispute>& all() const { return all_; }

 private:
  std::set<std::pair<std::size_t, std::size_t>> seen_;
  std::vector<Dispute> all_;
};

inline void add_declared_disputes(const Hearing& hearing, Disputes& disputes) {
  const GenerationInput& in = hearing.in;
  for (std::size_t a = 0; in.pack != nullptr && a < in.bundle.size(); ++a) {
    const PackItem* item = in.pack->find(in.bundle[a].item_id());
    if (item == nullptr || !hearing.is_usable(a)) continue;
    for (const PackItem* rival : in.pack->live_rivals(*item, in.now)) {
      for (std::size_t b = 0; b < in.bundle.size(); ++b) {
        if (a != b && hearing.is_usable(b) && in.bundle[b].item_id() == rival->id) disputes.add({{a, b}, true});
      }
    }
  }
}

/// Where the policy says who would win, or that nobody would, the passages that a claim rests on
/// are held against their betters whether or not the judge saw a conflict.
inline void add_challenges(const Hearing& hearing, Disputes& disputes) {
  constexpr std::size_t most_challengers = 16;
  const GenerationInput& in = hearing.in;
  for (const Heard& heard : hearing.heard) {
    if (heard.judgement.verdict != Verdict::supported || heard.judgement.evidence.empty()) continue;
    const std::size_t source = heard.judgement.evidence[0].passage;
    std::size_t challengers = 0;
    for (std::size_t other = 0; other < in.bundle.size() && challengers < most_challengers; ++other) {
      const bool could_prevail = in.policy.task_class == TaskClass::unresolved_conflict ||
                                 precedence(in.policy, in.bundle[source], in.bundle[other]).winner == &in.bundle[other];
      if (other == source || !hearing.is_usable(other) || !could_prevail) continue;
      disputes.add({{source, other}});
      ++challengers;
    }
  }
}

/// A statement that one passage of a dispute supports and the other contradicts.
struct Side {
  Heard* heard;
  std::size_t passage;
  std::size_t against;
  Judgement support;
};

/// What single passages say of claims. The judge is asked about each pair once.
class Readings {
 public:
  using Pair = std::pair<Heard*, std::size_t>;

  Status ask(Hearing& hearing, const std::vector<Pair>& pairs) {
    std::vector<Judgement*> open;
    std::vector<Statement> statements;
    for (const Pair& pair : pairs) {
      const auto [entry, is_new] = known_.try_emplace(pair);
      if (!is_new) continue;
      open.push_back(&entry->second);
      statements.push_back(hearing.claim_of(*pair.first).statement({pair.second}));
    }
    auto judgements = hearing.ask(hearing.inquiry(), std::move(statements));
    if (!judgements) return judgements.error();
    for (std::size_t i = 0; i < open.size(); ++i) *open[i] = std::move((*judgements)[i]);
    return Done{};
  }
  [[nodiscard]] const Judgement& of(const Pair& pair) const { return known_.at(pair); }

 private:
  std::map<Pair, Judgement> known_;
};

inline Result<std::vector<std::vector<Side>>> find_sides(Hearing& hearing, const std::vector<Dispute>& disputes) {
  // Most often the passage that a claim does not rest on is silent about it, and the other need not be read.
  std::vector<std::size_t> dispute_of;
  std::vector<Readings::Pair> far;
  std::vector<Readings::Pair> near;
  for (std::size_t d = 0; d < disputes.size(); ++d) {
    const auto [a, b] = disputes[d].passages;
    for (Heard& heard : hearing.heard) {
      const std::vector<Evidence>& evidence = heard.judgement.evidence;
      const auto source = std::ranges::find_first_of(evidence, disputes[d].passages, {}, &Evidence::passage);
      if (source == evidence.end()) continue;
      dispute_of.push_back(d);
      near.emplace_back(&heard, source->passage);
      far.emplace_back(&heard, source->passage == a ? b : a);
    }
  }
  Readings readings;
  if (const auto status = readings.ask(hearing, far); !status) return status.error();
  std::vector<std::size_t> open;
  std::vector<Readings::Pair> needed;
  for (std::size_t i = 0; i < far.size(); ++i) {
    if (!contains(std::array{Verdict::supported, Verdict::contradicted}, readings.of(far[i]).verdict)) continue;
    open.push_back(i);
    needed.push_back(near[i]);
  }
  if (const auto status = readings.ask(hearing, needed); !status) return status.error();
  std::vector<std::vector<Side>> sides(disputes.size());
  for (const std::size_t i : open) {
    for (const auto& [own, other] : {std::pair{near[i], far[i]}, std::pair{far[i], near[i]}}) {
      if (readings.of(own).verdict == Verdict::supported && readings.of(other).verdict == Verdict::contradicted)
        sides[dispute_of[i]].push_back({own.first, own.second, other.second, readings.of(own)});
    }
  }
  return sides;
}

inline Precedence precedence_in(const Hearing& hearing, const Dispute& dispute) {
  const Bundle& bundle = hearing.in.bundle;
  const auto [a, b] = dispute.passages;
  const Precedence declared = precedence(hearing.in.policy, bundle[a], bundle[b]);
  if (declared.winner != nullptr || !dispute.outdated || hearing.in.policy.task_class == TaskClass::unresolved_conflict)
    return declared;
  return {&bundle[*dispute.outdated == a ? b : a], "is the current one"};
}

inline void resolve(Hearing& hearing, const Dispute& dispute, const std::vector<Side>& sides) {
  const Bundle& bundle = hearing.in.bundle;
  const auto [a, b] = dispute.passages;
  const auto [winner, ground] = precedence_in(hearing, dispute);
  const auto takes = [&](std::size_t passage) { return std::ranges::count(sides, passage, &Side::passage) > 0; };
  const bool gives_both = takes(a) && takes(b);
  const bool discloses = gives_both || hearing.has_claim(ClaimKind::disclosure);
  const std::vector refs = {bundle[a].id, bundle[b].id};
  hearing.mark(Axis::conflict_resolution, AxisStatus::pass);
  hearing.has_open_conflict = hearing.has_open_conflict || winner == nullptr;
  const bool escalates = winner == nullptr && hearing.in.policy.unresolved_action == UnresolvedAction::escalate;
  hearing.find(Axis::conflict_resolution,
               {.code = escalates ? "conflict_escalated" : "passages_conflict",
                .message = fmt::format("[{}] and [{}] disagree{}", refs[0], refs[1],
                                       escalates ? ", and the policy says that a person must decide" : ""),
                .severity = escalates ? Severity::unverified : Severity::note,
                .refs = refs});
  for (const Side& side : sides) {
    // Read against both passages at once, a claim that follows one of them looks contradicted.
    if (is_refuted(side.heard->judgement.verdict) && side.heard->judgement.code.empty())
      side.heard->judgement = side.support;
    const bool is_right = winner == nullptr ? discloses || escalates : winner == &bundle[side.passage] || gives_both;
    if (is_right) continue;
    const std::string& followed = bundle[side.passage].id;
    const std::string& other = bundle[side.against].id;
    hearing.find(
        Axis::conflict_resolution,
        {.code = winner == nullptr ? "conflict_undisclosed" : "conflict_misjudged",
         .message = winner == nullptr
                        ? fmt::format("follows [{}], but [{}] disagrees and neither prevails: say so, or decline",
                                      followed, other)
                        : fmt::format("follows [{}], but [{}] disagrees and {}", followed, other, ground),
         .refs = refs,
         .claim = side.heard->claim,
         .kind = FailureKind::conflict_misjudged});
  }
}

inline Status check_conflicts(Hearing& hearing) {
  constexpr std::size_t most_conflicts = 4;
  if (hearing.usable_count() < 2) {
    hearing.mark(Axis::conflict_resolution, AxisStatus::not_required);
    return Done{};
  }
  const bool rests_on_conflicts = hearing.in.policy.task_class == TaskClass::unresolved_conflict;
  Disputes disputes;
  add_declared_disputes(hearing, disputes);
  if (hearing.has_question()) {
    const auto found = hearing.judge.find_conflicts(hearing.inquiry());
    if (!found) return found.error();
    if (found->has_value()) hearing.mark(Axis::conflict_resolution, AxisStatus::not_required);
    // The judge raises false alarms, so for an answer that takes no notice of one a claim must confirm it.
    const bool needs_no_side = hearing.heard.empty() || hearing.has_claim(ClaimKind::disclosure) || rests_on_conflicts;
    std::size_t taken = 0;
    for (const Conflict& conflict : found->value_or(std::vector<Conflict>{})) {
      if (std::max(conflict.first.passage, conflict.second.passage) >= hearing.in.bundle.size()) {
        return Error{ErrorCode::dependency, "the judge named a passage that the bundle lacks"};
      }
      if (conflict.is_likely && taken++ < most_conflicts)
        disputes.add({{conflict.first.passage, conflict.second.passage}, needs_no_side, conflict.outdated});
    }
  }
  add_challenges(hearing, disputes);
  const auto sides = find_sides(hearing, disputes.all());
  if (!sides) return sides.error();
  for (std::size_t d = 0; d < sides->size(); ++d) {
    if (disputes.all()[d].is_known || !(*sides)[d].empty()) resolve(hearing, disputes.all()[d], (*sides)[d]);
  }
  if (rests_on_conflicts && hearing.report.axes[Axis::conflict_resolution] == AxisStatus::not_checked &&
      hearing.has_question()) {
    hearing.find(Axis::conflict_resolution,
                 {.code = "conflicts_unchecked",
                  .message = "this judge cannot look for conflicts, which the task's class requires",
                  .severity = Severity::unverified});
  }
  return Done{};
}

}  // namespace evigate::gates::generation
