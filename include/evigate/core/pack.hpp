#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/access.hpp"
#include "evigate/core/time.hpp"

namespace evigate {

enum class ItemState : std::uint8_t {
  untrusted_input,
  extracted_candidate,
  quarantined_candidate,
  validated_candidate,
  promoted_knowledge,
  deprecated,
  revoked,
};
constexpr auto names_of(ItemState /*unused*/) {
  return std::to_array<std::string_view>({"untrusted_input", "extracted_candidate", "quarantined_candidate",
                                          "validated_candidate", "promoted_knowledge", "deprecated", "revoked"});
}

struct Source {
  std::string uri{};
  std::string sha256{};  ///< Of the item's text, in hex. Optional.
  std::string origin{};  ///< Sources with one origin count as one. Default: the uri.
};

/// A reviewer's word that a derived item no longer reveals its ancestors.
struct Declassification {
  std::string reviewer{};
  Instant expires{};
};

struct PackItem {
  std::string id{};
  std::string revision{};
  std::string text{};
  ItemState state = ItemState::untrusted_input;
  std::string reviewer{};
  Source source{};
  std::string source_class{};
  std::optional<Instant> valid_from{};
  std::optional<Instant> valid_until{};  ///< The first instant at which it is no longer valid.
  std::vector<std::string> scope{};
  std::vector<std::string> supersedes{};
  std::vector<std::string> derived_from{};
  std::vector<std::string> counterevidence{};
  std::vector<std::string> contradicts{};
  std::optional<Access> access{};
  std::optional<Declassification> declassified{};
  std::string place{};  ///< File and line, for messages.
};

/// The knowledge that bundles are compiled from. Requests use it through a PackIndex.
struct Pack {
  std::string id{};
  std::string revision{};
  std::vector<PackItem> items{};
};

}  // namespace evigate
