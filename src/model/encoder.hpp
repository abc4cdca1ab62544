#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "evigate/core/result.hpp"
#include "evigate/core/time.hpp"
#include "model/deberta_config.hpp"
#include "model/safetensors.hpp"
#include "model/sequence.hpp"

namespace evigate::model {

struct Encoding {
  std::array<float, 3> logits{};  ///< Entailment, neutral, contradiction.
  std::vector<float> states;      ///< One row for the first token, and one for each token read.
};

struct EncoderOptions {
  std::size_t threads = 0;  ///< 0: every core.
  bool exact = false;       ///< 32-bit floats throughout, in place of 8-bit weights.
  const Safetensors* adapter = nullptr;
  std::size_t first_adapted_layer = 0;
};

/// Runs DeBERTa on OpenVINO. A pass runs on one core, and rounds each token apart, so a result depends on
/// neither its neighbours nor the number of threads.
class Encoder {
 public:
  static Result<Encoder> load(const DebertaConfig& config, const std::filesystem::path& weights,
                              const EncoderOptions& options);

  [[nodiscard]] Result<std::vector<Encoding>> run(std::span<const Sequence* const> sequences, Deadline deadline) const;

 private:
  class Runtime;
  std::shared_ptr<Runtime> runtime_;
};

}  // namespace evigate::model
