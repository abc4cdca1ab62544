#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "evigate/core/hash.hpp"
#include "evigate/core/names.hpp"
#include "evigate/core/pack.hpp"

namespace evigate {

struct PackFault {
  std::string code;
  std::string message;
  std::vector<std::string> refs;  ///< The item at fault, then any other that the message names.
};

inline PackFault fault_in(const PackItem& item, std::string code, std::string_view problem,
                          const std::string& other = "") {
  PackFault fault{std::move(code),
                  fmt::format("{}{}{} {}", item.place, item.place.empty() ? "" : ": ", item.id, problem),
                  {item.id}};
  if (!other.empty()) fault.refs.push_back(other);
  return fault;
}

/// A pack's links as positions. Its views point into the pack.
struct PackLinks {
  using Edges = std::vector<std::vector<std::size_t>>;
  std::unordered_map<std::string_view, std::size_t> by_id;
  Edges supersedes;
  Edges derived_from;
  Edges contradicts;
};

inline PackLinks link_items(const Pack& pack) {
  PackLinks links;
  links.by_id.reserve(pack.items.size());
  for (std::size_t i = 0; i < pack.items.size(); ++i) links.by_id.emplace(pack.items[i].id, i);
  const auto resolve = [&](const std::vector<std::string>& ids, PackLinks::Edges& edges) {
    auto& targets = edges.emplace_back();
    for (const std::string& id : ids) {
      if (const auto found = links.by_id.find(id); found != links.by_id.end()) targets.push_back(found->second);
    }
  };
  for (const PackItem& item : pack.items) {
    resolve(item.supersedes, links.supersedes);
    resolve(item.derived_from, links.derived_from);
    resolve(item.contradicts, links.contradicts);
  }
  return links;
}

namespace detail {

inline void check_provenance(const PackItem& item, std::vector<PackFault>& faults) {
  if (item.state == ItemState::promoted_knowledge && item.reviewer.empty()) {
    faults.push_back(fault_in(item, "reviewer_missing", "is promoted but names no reviewer: add `reviewer`"));
  }
  if (item.source.uri.empty()) faults.push_back(fault_in(item, "source_missing", "names no source: add `source.uri`"));
  std::string_view stated = item.source.sha256;
  if (stated.starts_with("sha256:")) stated.remove_prefix(std::string_view("sha256:").size());
  if (!stated.empty() && ascii_lower(stated) != sha256_hex(item.text)) {
    faults.push_back(
        fault_in(item, "hash_mismatch", "does not match its `source.sha256`: restore the text, or review it again"));
  }
  if (item.valid_from && item.valid_until && *item.valid_until <= *item.valid_from) {
    faults.push_back(fault_in(item, "empty_validity", "is never valid: `valid_until` must follow `valid_from`"));
  }
}

inline void check_links(const PackItem& item, const PackLinks& links, std::vector<PackFault>& faults) {
  const auto check = [&](std::string_view field, const std::vector<std::string>& ids) {
    for (const std::string& id : ids) {
      if (links.by_id.contains(id)) continue;
      faults.push_back(
          fault_in(item, "dangling_link", fmt::format("has {} in `{}`, but the pack has no such item", id, field), id));
    }
  };
  check("supersedes", item.supersedes);
  check("derived_from", item.derived_from);
  check("counterevidence", item.counterevidence);
  check("contradicts", item.contradicts);
}

/// Depth first, without recursion: a chain may be as long as the pack.
inline void check_cycles(const Pack& pack, const PackLinks::Edges& edges, std::string_view field,
                         std::vector<PackFault>& faults) {
  enum class Visit : std::uint8_t { fresh, open, done };
  std::vector<Visit> visits(edges.size(), Visit::fresh);
  std::vector<std::pair<std::size_t, std::size_t>> path;  // An item, and its next edge.
  for (std::size_t root = 0; root < edges.size(); ++root) {
    if (visits[root] == Visit::fresh) path.emplace_back(root, 0);
    while (!path.empty()) {
      const auto [item, edge] = path.back();
      ++path.back().second;
      visits[item] = edge < edges[item].size() ? Visit::open : Visit::done;
      if (visits[item] == Visit::done) {
        path.pop_back();
      } else if (const std::size_t target = edges[item][edge]; visits[target] == Visit::fresh) {
        path.emplace_back(target, 0);
      } else if (visits[target] == Visit::open) {
        const std::string& other = pack.items[target].id;
        faults.push_back(fault_in(pack.items[item], "link_cycle",
                                  fmt::format("closes a cycle in `{}` through {}: remove one link", field, other),
                                  other));
      }
    }
  }
}

}  // namespace detail

/// Everything that is wrong with a pack whatever the time and the request. Linear in the pack.
inline std::vector<PackFault> find_pack_faults(const Pack& pack, const PackLinks& links) {
  std::vector<PackFault> faults;
  for (std::size_t i = 0; i < pack.items.size(); ++i) {
    const PackItem& item = pack.items[i];
    if (links.by_id.at(item.id) != i)
      faults.push_back(fault_in(item, "duplicate_id", "is the id of an earlier item too: rename one"));
    detail::check_provenance(item, faults);
    detail::check_links(item, links, faults);
  }
  detail::check_cycles(pack, links.supersedes, "supersedes", faults);
  detail::check_cycles(pack, links.derived_from, "derived_from", faults);
  return faults;
}

}  // namespace evigate
