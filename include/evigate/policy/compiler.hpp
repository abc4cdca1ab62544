#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/core/pack_index.hpp"
#include "evigate/policy/clearance.hpp"
#include "evigate/ports/instruction_screen.hpp"

namespace evigate {

struct CompileRequest {
  const PackIndex& pack;
  const std::vector<std::string>& candidates;  ///< Item ids, best first.
  const Obligations& obligations;
  const Clearance* clearance;  ///< Null without a principal.
  const InstructionScreen& screen;
  Instant now;
  std::size_t budget_bytes;  ///< For the passages' text.
};

struct CompiledBundle {
  Bundle bundle{};
  /// The bundle passes, but the only right answer from it is to decline.
  bool must_abstain = false;
  /// Why no passing bundle exists. Empty if one does.
  std::vector<std::string> obstacles{};
};

namespace detail {

class Compiler {
 public:
  explicit Compiler(const CompileRequest& request) : in_(request) {}

  Result<CompiledBundle> compile() && {
    const Obligations& obligations = in_.obligations;
    if (!in_.pack.faults().empty()) out_.obstacles.push_back(in_.pack.faults()[0].message);
    if (!obligations.pack_revision.empty() && obligations.pack_revision != in_.pack.pack().revision) {
      out_.obstacles.push_back(fmt::format("the obligations expect pack revision {}, but the pack is {}",
                                           obligations.pack_revision, in_.pack.pack().revision));
    }
    for (const Obligation& obligation : obligations.required) add_required(obligation);
    if (used_ > in_.budget_bytes) {
      out_.obstacles.push_back(
          fmt::format("what is required takes {} bytes, but the budget is {}", used_, in_.budget_bytes));
    }
    // New origins go first while there are too few, so that repeats do not use up the budget.
    for (const std::string& id : in_.candidates) {
      if (origins_.size() < obligations.min_independent_sources) add_candidate(id, true);
    }
    for (const std::string& id : in_.candidates) add_candidate(id, false);
    if (failure_) return *failure_;
    if (origins_.size() < obligations.min_independent_sources) {
      out_.obstacles.push_back(fmt::format("{} independent sources are required, but only {} fit",
                                           obligations.min_independent_sources, origins_.size()));
    }
    out_.must_abstain = out_.must_abstain ||
                        abstention_is_due(obligations, [&](const std::string& id) { return chosen_.contains(id); });
    if (!out_.obstacles.empty()) return CompiledBundle{.obstacles = std::move(out_.obstacles)};
    return std::move(out_);
  }

 private:
  /// An item with the counter-evidence that must come with it.
  struct Group {
    std::vector<const PackItem*> items{};
    std::size_t bytes = 0;
    bool lacks_denied_counterevidence = false;
    std::optional<std::string> obstacle{};
  };

  bool may_use(const PackItem& item) {
    if (in_.clearance == nullptr) return !needs_principal({.id = item.id}, &in_.pack);
    const auto allowed = failure_ ? *failure_ : in_.clearance->may_bundle({&item.id});
    if (!allowed) failure_ = allowed.error();
    return allowed && *allowed;
  }

  Group gather(const PackItem& first) {
    Group group{.items = {&first}};
    for (std::size_t next = 0; next < group.items.size(); ++next) {
      const PackItem& item = *group.items[next];
      group.bytes += item.text.size();
      if (in_.screen.addresses_model(item.text)) group.obstacle = item.id + " holds text that addresses the model";
      for (const std::string& id : item.counterevidence) {
        const PackItem* counter = in_.pack.find(id);
        if (counter == nullptr || chosen_.contains(id) || contains(group.items, counter) ||
            !in_.pack.is_live(*counter, in_.now))
          continue;
        if (may_use(*counter)) {
          group.items.push_back(counter);
        } else if (in_.clearance == nullptr) {
          group.obstacle = "access to its counter-evidence is controlled, but there is no principal";
        } else {
          group.lacks_denied_counterevidence = true;
        }
      }
    }
    return group;
  }

  void take(const Group& group) {
    for (const PackItem* item : group.items) {
      chosen_.insert(item->id);
      origins_.insert(in_.pack.origin_of(*item));
      out_.bundle.push_back(passage_of(*item));
    }
    used_ += group.bytes;
    out_.must_abstain = out_.must_abstain || group.lacks_denied_counterevidence;
  }

  std::optional<std::string> obstacle_to(const Obligation& obligation, const PackItem& item) const {
    if (auto fault = in_.pack.why_not_live(item, in_.now)) return std::move(fault->message);
    if (!obligation.revision.empty() && obligation.revision != item.revision) {
      return fmt::format("{} is required at revision {}, but the pack holds {}", item.id, obligation.revision,
                         item.revision);
    }
    if (obligation.role == Role::trust_boundary && item.source_class.empty())
      return item.id + " has no `source_class` to keep";
    return std::nullopt;
  }

  void add_required(const Obligation& obligation) {
    const PackItem* item = in_.pack.find(obligation.ref);
    std::optional<std::string> obstacle;
    if (item == nullptr) {
      obstacle = obligation.ref + " is required, but the pack has no such item";
    } else if (!may_use(*item)) {
      out_.must_abstain = true;
      if (in_.clearance == nullptr) obstacle = "access to a required item is controlled, but there is no principal";
    } else if (obstacle = obstacle_to(obligation, *item); !obstacle && !chosen_.contains(item->id)) {
      const Group group = gather(*item);
      obstacle = group.obstacle;
      if (!obstacle) take(group);
    }
    const bool is_excused = !chosen_.contains(obligation.ref) && abstains_without(in_.obligations, obligation.ref);
    if (obstacle && !is_excused) out_.obstacles.push_back(*std::move(obstacle));
  }

  void add_candidate(const std::string& id, bool only_new_origin) {
    const PackItem* item = in_.pack.find(id);
    // For a retired item, what replaced it is the better candidate.
    while (item != nullptr) {
      const PackItem* next = in_.pack.successor(*item, in_.now);
      if (next == nullptr) break;
      item = next;
    }
    if (item == nullptr || chosen_.contains(item->id) || !in_.pack.is_live(*item, in_.now)) return;
    if (only_new_origin && origins_.contains(in_.pack.origin_of(*item))) return;
    if (used_ + item->text.size() > in_.budget_bytes || !may_use(*item)) return;
    const Group group = gather(*item);
    if (!group.obstacle && !group.lacks_denied_counterevidence && used_ + group.bytes <= in_.budget_bytes) take(group);
  }

  CompileRequest in_;
  CompiledBundle out_;
  std::unordered_set<std::string_view> chosen_;
  std::set<std::string_view> origins_;
  std::size_t used_ = 0;
  std::optional<Error> failure_;
};

}  // namespace detail

/// Makes a bundle that passes the first three gates, or says why none exists. What is required
/// comes first, then candidates in rank order, each whole and with its counter-evidence.
inline Result<CompiledBundle> compile_bundle(const CompileRequest& request) {
  return detail::Compiler(request).compile();
}

}  // namespace evigate
