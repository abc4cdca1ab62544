#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "evigate/core/hash.hpp"
#include "evigate/core/names.hpp"
#include "evigate/core/pack.hpp"
#include "evigate/core/pack_faults.hpp"
#include "evigate/core/span.hpp"

namespace evigate {

/// A pack, validated and hashed once. After that a look-up costs the same in a pack of any size.
/// Safe from many threads.
class PackIndex {
 public:
  explicit PackIndex(Pack pack) : pack_(std::move(pack)), links_(link_items(pack_)), facts_(pack_.items.size()) {
    faults_ = find_pack_faults(pack_, links_);
    // In a cycle nothing says which item is the newer, and the fault fails every request anyway.
    if (std::ranges::count(faults_, "link_cycle", &PackFault::code) > 0) links_.supersedes.assign(facts_.size(), {});
    Digest digest;
    digest.add_field(pack_.id).add_field(pack_.revision);
    for (std::size_t i = 0; i < facts_.size(); ++i) {
      const PackItem& item = pack_.items[i];
      digest.add_field(item.id).add_field(item.revision).add_field(name_of(item.state)).add_field(item.text);
      for (const std::size_t older : links_.supersedes[i]) facts_[older].successors.push_back(i);
      for (const std::size_t other : links_.contradicts[i]) {
        facts_[i].rivals.push_back(other);
        facts_[other].rivals.push_back(i);
      }
    }
    hash_ = "sha256:" + digest.hex();
    spread_revocations();
  }

  [[nodiscard]] const Pack& pack() const { return pack_; }
  /// Of the items' ids, revisions, states and texts.
  [[nodiscard]] const std::string& hash() const { return hash_; }
  /// What is wrong with the pack, whatever the request.
  [[nodiscard]] const std::vector<PackFault>& faults() const { return faults_; }

  [[nodiscard]] const PackItem* find(std::string_view id) const {
    const auto found = links_.by_id.find(id);
    return found == links_.by_id.end() ? nullptr : &pack_.items[found->second];
  }

  /// The item that has replaced this one by `now`. A successor that was itself retired still counts.
  [[nodiscard]] const PackItem* successor(const PackItem& item, Instant now) const {
    for (const std::size_t index : facts_of(item).successors) {
      const PackItem& next = pack_.items[index];
      const bool took_effect = next.state == ItemState::promoted_knowledge || next.state == ItemState::deprecated;
      if (took_effect && next.valid_from.value_or(now) <= now) return &next;
    }
    return nullptr;
  }

  /// Why the item may not be in a bundle at `now`, if it may not.
  [[nodiscard]] std::optional<PackFault> why_not_live(const PackItem& item, Instant now) const {
    if (const PackItem* next = successor(item, now)) {
      return fault_in(item, "item_superseded", fmt::format("is superseded by {}: bundle that instead", next->id),
                      next->id);
    }
    if (item.state != ItemState::promoted_knowledge) {
      return fault_in(item, "item_not_promoted",
                      fmt::format("is {}: only promoted_knowledge may be bundled", name_of(item.state)));
    }
    if (const auto revoked = facts_of(item).revoked_ancestor) {
      const std::string& ancestor = pack_.items[*revoked].id;
      return fault_in(item, "ancestor_revoked",
                      fmt::format("derives from {}, which is revoked: revoke or rebuild it", ancestor), ancestor);
    }
    if (item.valid_from && now < *item.valid_from) {
      return fault_in(item, "item_not_yet_valid", "is not valid until " + format_time(*item.valid_from));
    }
    if (item.valid_until && now >= *item.valid_until) {
      return fault_in(item, "item_expired",
                      fmt::format("expired at {}: renew or replace it", format_time(*item.valid_until)));
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_live(const PackItem& item, Instant now) const { return !why_not_live(item, now); }

  /// The live items that this one contradicts, by the declaration of either.
  [[nodiscard]] std::vector<const PackItem*> live_rivals(const PackItem& item, Instant now) const {
    std::vector<const PackItem*> rivals;
    for (const std::size_t index : facts_of(item).rivals) {
      const PackItem* rival = &pack_.items[index];
      if (is_live(*rival, now) && !contains(rivals, rival)) rivals.push_back(rival);
    }
    return rivals;
  }

  /// The ancestors of an item, each once. The walk stops at an item for which `stops` is true.
  template <class Stops>
  [[nodiscard]] std::vector<const PackItem*> ancestors(const PackItem& item, Stops stops) const {
    std::vector<const PackItem*> found;
    if (item.derived_from.empty()) return found;
    std::unordered_set<const PackItem*> seen{&item};
    for (std::size_t next = 0; next <= found.size(); ++next) {
      const PackItem& child = next == 0 ? item : *found[next - 1];
      if (stops(child)) continue;
      for (const std::size_t parent : links_.derived_from[index_of(child)]) {
        if (seen.insert(&pack_.items[parent]).second) found.push_back(&pack_.items[parent]);
      }
    }
    return found;
  }

  /// Where an item's knowledge comes from in the end: a derived item adds no origin of its own.
  [[nodiscard]] const std::string& origin_of(const PackItem& item) const {
    const auto line = ancestors(item, [](const PackItem&) { return false; });
    const Source& source = (line.empty() ? item : *line.back()).source;
    return source.origin.empty() ? source.uri : source.origin;
  }

  /// Up to `limit` items for which `wanted` is true that share the rarest words with `text`.
  template <class Wanted>
  [[nodiscard]] std::vector<const PackItem*> lookalikes(std::string_view text, std::size_t limit, Wanted wanted) const {
    constexpr std::size_t commonest_useful_word = 256;
    std::call_once(words_indexed_, [&] { index_words(); });
    std::map<std::size_t, double> scores;
    for_each_word(text, [&](const std::string& word) {
      const auto holders = by_word_.find(word);
      if (holders == by_word_.end() || holders->second.size() > commonest_useful_word) return;
      for (const std::size_t index : holders->second) scores[index] += 1 / static_cast<double>(holders->second.size());
    });
    std::vector<std::pair<std::size_t, double>> ranked(scores.begin(), scores.end());
    std::ranges::stable_sort(ranked, std::greater{}, &std::pair<std::size_t, double>::second);
    std::vector<const PackItem*> found;
    for (const auto& [index, score] : ranked) {
      if (found.size() < limit && wanted(pack_.items[index])) found.push_back(&pack_.items[index]);
    }
    return found;
  }

 private:
  struct Facts {
    std::vector<std::size_t> successors;
    std::vector<std::size_t> rivals;
    std::optional<std::size_t> revoked_ancestor;
  };

  [[nodiscard]] std::size_t index_of(const PackItem& item) const {
    return static_cast<std::size_t>(&item - pack_.items.data());
  }
  [[nodiscard]] const Facts& facts_of(const PackItem& item) const { return facts_.at(index_of(item)); }

  void spread_revocations() {
    std::vector<std::vector<std::size_t>> children(facts_.size());
    std::vector<std::size_t> fallen;
    for (std::size_t i = 0; i < facts_.size(); ++i) {
      for (const std::size_t parent : links_.derived_from[i]) children[parent].push_back(i);
      if (pack_.items[i].state == ItemState::revoked) fallen.push_back(i);
    }
    while (!fallen.empty()) {
      const std::size_t parent = fallen.back();
      fallen.pop_back();
      for (const std::size_t child : children[parent]) {
        if (facts_[child].revoked_ancestor) continue;
        facts_[child].revoked_ancestor = facts_[parent].revoked_ancestor.value_or(parent);
        fallen.push_back(child);
      }
    }
  }

  /// A word's first six bytes are a rough stem in English and in Korean alike.
  template <class Visit>
  static void for_each_word(std::string_view text, Visit visit) {
    constexpr std::string_view separators = " \t\r\n.,;:!?()[]\"";
    for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
      const std::size_t end = text.find_first_of(separators, start);
      visit(ascii_lower(clipped(text.substr(start, end - start), 6)));
      start = text.find_first_not_of(separators, end);
    }
  }

  void index_words() const {
    for (std::size_t i = 0; i < pack_.items.size(); ++i) {
      for_each_word(pack_.items[i].text, [&](const std::string& word) {
        auto& holders = by_word_[word];
        if (holders.empty() || holders.back() != i) holders.push_back(static_cast<std::uint32_t>(i));
      });
    }
  }

  Pack pack_;
  PackLinks links_;
  std::vector<Facts> facts_;
  std::vector<PackFault> faults_;
  std::string hash_;
  mutable std::once_flag words_indexed_;  ///< Only a failed claim needs the word index.
  mutable std::unordered_map<std::string, std::vector<std::uint32_t>> by_word_;
};

}  // namespace evigate
