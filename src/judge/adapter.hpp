#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/verdict.hpp"
#include "evigate/judge/cascade.hpp"
#include "judge/probe.hpp"
#include "model/encoder.hpp"
#include "model/safetensors.hpp"

namespace evigate::judge {

/// What one pass says.
struct Score {
  double logit = 0;  ///< Of the bad outcome: unsupported, unanswerable or conflicting.
  bool contradicts = false;
  std::vector<float> token_logits{};  ///< For each token of the claim. Empty without an adapter.
};

struct Calibration {
  double slope = 1;
  double length = 0;
  double intercept = 0;
};

struct Thresholds {
  EnumMap<Profile, double> support{{0.5, 0.98, 0.05}};
  double unanswerable = 0.5;
  double surely_answerable = 0.1;  ///< At or below this chance of "unanswerable".
  double conflict = 0.5;
};

/// Turns the model's outputs into calibrated risks. Without a fitted file it reads the model's
/// own entailment odds, and has only the support head.
class Adapter {
 public:
  Adapter() = default;
  /// The bytes must outlive it. Throws if they are not an adapter for this version of the judge.
  explicit Adapter(std::string_view file);

  [[nodiscard]] bool is_fitted() const { return tensors_.has_value(); }
  [[nodiscard]] const std::string& base_sha256() const { return base_sha256_; }
  [[nodiscard]] const Thresholds& thresholds() const { return thresholds_; }
  void attach_to(model::EncoderOptions& options) const;

  [[nodiscard]] Score score(const Probe& probe, const model::Encoding& encoding) const;
  [[nodiscard]] double risk(Head head, double logit, std::size_t claim_count) const;

 private:
  std::optional<model::Safetensors> tensors_;
  std::string base_sha256_;
  std::size_t first_adapted_layer_ = 0;
  EnumMap<Head, Calibration> calibration_;
  Thresholds thresholds_;
  std::vector<float> token_weight_;
  float token_bias_ = 0;
  /// Over the NLI odds and logits, first state, mean claim state, features, worst token, and 1.
  EnumMap<Head, std::vector<float>> head_weights_;
};

}  // namespace evigate::judge
