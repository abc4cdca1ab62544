#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/result.hpp"
#include "evigate/core/time.hpp"
#include "evigate/ports/identity.hpp"

namespace evigate {

struct Message {
  std::string role;
  std::string content;
};

struct GenerationRequest {
  std::vector<Message> messages{};
  std::size_t max_tokens = 256;
  std::optional<double> temperature = 0;
  std::optional<std::uint64_t> seed{};
  std::map<std::int64_t, double> logit_bias{};
  std::size_t top_logprobs = 0;
  std::string json_schema{};  ///< Asks for a reply of this shape.
  /// Takes the text as it comes; false stops the generation. Without it nothing is streamed.
  std::function<bool(std::string_view)> on_text{};
  Deadline deadline{};
};

struct Generation {
  std::string text{};
  bool hit_token_limit = false;
  std::size_t prompt_tokens = 0;  ///< 0 if the server did not say.
  std::size_t tokens = 0;
  std::map<std::string, double> first_token_logprobs{};
  std::vector<std::string> refused_options{};  ///< The server would not take these, so they were left out.
};

class Generator : public Port {
 public:
  [[nodiscard]] virtual Result<Generation> generate(const GenerationRequest& request) const = 0;

  /// The model's own ids for a text. Nothing if the server cannot give them.
  [[nodiscard]] virtual std::optional<std::vector<std::int64_t>> tokenize(std::string_view /*text*/,
                                                                          Deadline /*deadline*/) const {
    return std::nullopt;
  }
};

}  // namespace evigate
