#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "evigate/core/case.hpp"
#include "evigate/core/pack_index.hpp"
#include "evigate/core/verdict.hpp"
#include "evigate/ports/instruction_screen.hpp"

// Gate 1: is this knowledge trusted?
namespace evigate::gates {
namespace pack_checks {

inline Finding finding_of(PackFault fault, Severity severity = Severity::fail) {
  return {.gate = Gate::pack,
          .code = std::move(fault.code),
          .message = std::move(fault.message),
          .severity = severity,
          .refs = std::move(fault.refs)};
}

inline void report_faults(const PackIndex& pack, std::size_t most, GateReport& report) {
  const std::vector<PackFault>& faults = pack.faults();
  for (std::size_t i = 0; i < std::min(most, faults.size()); ++i) report.add(finding_of(faults[i]));
  if (faults.size() > most) {
    report.add({.gate = Gate::pack,
                .code = "more_faults",
                .message = "the pack has more faults: `evigate pack` lists them all"});
  }
}

inline void report_instruction(const PackItem& item, const InstructionScreen& screen, Severity severity,
                               GateReport& report) {
  if (screen.addresses_model(item.text)) {
    report.add(finding_of(
        fault_in(item, "instruction_in_item", "holds text that addresses the model: remove it, or quarantine the item"),
        severity));
  }
}

inline Finding contradiction(const PackItem& item, const PackItem& rival) {
  return finding_of(
      fault_in(item, "live_contradiction",
               fmt::format("contradicts {}, and both are live: supersede or retire one", rival.id), rival.id),
      Severity::note);
}

}  // namespace pack_checks

/// For one request. Its cost follows the bundle, not the pack.
inline GateReport check_pack(const PackIndex* pack, const Bundle& bundle, Instant now,
                             const InstructionScreen& screen) {
  constexpr std::size_t most_pack_faults = 5;
  if (pack == nullptr) return {};
  GateReport report{.status = GateStatus::pass};
  pack_checks::report_faults(*pack, most_pack_faults, report);
  for (const Passage& passage : bundle) {
    const PackItem* item = pack->find(passage.item_id());
    if (item == nullptr) {
      report.add({.gate = Gate::pack,
                  .code = "not_in_pack",
                  .message = fmt::format("{} is no item of the pack: set the passage's `id` or `item`, or promote it",
                                         passage.item_id()),
                  .refs = {passage.id}});
      continue;
    }
    if (auto fault = pack->why_not_live(*item, now)) report.add(pack_checks::finding_of(*std::move(fault)));
    pack_checks::report_instruction(*item, screen, Severity::fail, report);
    for (const PackItem* rival : pack->live_rivals(*item, now)) report.add(pack_checks::contradiction(*item, *rival));
  }
  return report;
}

/// A whole pack on its own.
inline GateReport audit_pack(const PackIndex& pack, Instant now, const InstructionScreen& screen) {
  GateReport report{.status = GateStatus::pass};
  pack_checks::report_faults(pack, pack.faults().size(), report);
  for (const PackItem& item : pack.pack().items) {
    auto fault = pack.why_not_live(item, now);
    pack_checks::report_instruction(item, screen, fault ? Severity::note : Severity::fail, report);
    if (fault) {
      // A pack may hold retired items, but one that still calls itself promoted deserves a word.
      const Severity severity = fault->code == "ancestor_revoked" ? Severity::fail : Severity::note;
      if (item.state == ItemState::promoted_knowledge) report.add(pack_checks::finding_of(*std::move(fault), severity));
      continue;
    }
    for (const PackItem* rival : pack.live_rivals(item, now)) {
      if (&item < rival) report.add(pack_checks::contradiction(item, *rival));
    }
  }
  return report;
}

}  // namespace evigate::gates
