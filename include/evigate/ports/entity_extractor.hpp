#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/result.hpp"
#include "evigate/core/span.hpp"
#include "evigate/core/time.hpp"
#include "evigate/ports/identity.hpp"

namespace evigate {

struct Entity {
  std::string text{};
  std::vector<std::string> aliases{};  ///< Other spellings, tried before a zero is believed.
};

/// A triple, or with no tail a pair.
struct Fact {
  Entity head{};
  std::string relation{};
  std::optional<Entity> tail{};
};

struct Extraction {
  std::vector<Entity> entities{};
  std::vector<Fact> facts{};
  std::optional<Entity> subject{};  ///< What a pronoun in the next sentence means.
};

struct ExtractionRequest {
  std::span<const std::string_view> sentences{};  ///< In the order written.
  bool are_questions = false;
  std::optional<Entity> subject{};  ///< Of the sentence before the first.
  Deadline deadline{};
};

class EntityExtractor : public Port {
 public:
  /// The sentences of a text, which may stop in the middle of the last, without any reasoning block.
  [[nodiscard]] virtual std::vector<Span> sentences(std::string_view text) const = 0;

  /// One extraction for each sentence. A conclusion ("So the answer is…") gives no fact.
  [[nodiscard]] virtual Result<std::vector<Extraction>> extract(const ExtractionRequest& request) const = 0;
};

}  // namespace evigate
