#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/core/result.hpp"
#include "evigate/core/span.hpp"
#include "evigate/ports/identity.hpp"
#include "evigate/ports/judge.hpp"

namespace evigate {

enum class ClaimKind : std::uint8_t {
  statement,
  refusal,     ///< Declines, or says what the sources lack.
  disclosure,  ///< Says that the sources disagree.
  filler,      ///< A greeting, heading or question.
};

struct Citation {
  Span span{};  ///< The marker in the answer; empty for one given beside the text.
  std::string label{};
  std::vector<std::size_t> passages{};  ///< Empty: it points nowhere.
};

struct Claim {
  ClaimKind kind = ClaimKind::statement;
  MappedText text{};            ///< Without markup or citation markers.
  std::string lead{};           ///< The subject or lead-in that it leans on.
  bool needs_question = false;  ///< "Yes." and "Lisbon." mean nothing alone.
  std::vector<Citation> citations{};

  /// It points into this claim.
  [[nodiscard]] Statement statement(std::vector<std::size_t> scope = {}) const {
    return {text.str(), lead, needs_question, std::move(scope)};
  }
};

struct ClaimRequest {
  std::string_view answer{};
  std::span<const Passage> passages{};
  std::span<const GivenCitation> citations{};
};

class ClaimExtractor : public Port {
 public:
  /// The claims of an answer, in order. An answer with no text is `bad_input`.
  [[nodiscard]] virtual Result<std::vector<Claim>> extract(const ClaimRequest& request) const = 0;
};

}  // namespace evigate
