#include "judge/adapter.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <span>
#include <stdexcept>

namespace evigate::judge {
namespace {

constexpr std::size_t nli_inputs = 5;
constexpr std::size_t head_count = names_of(Head{}).size();

float log_sum(float a, float b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

float dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F);
}

}  // namespace

Adapter::Adapter(std::string_view file) {
  const model::Safetensors& tensors = tensors_.emplace(file);
  const auto settings = nlohmann::json::parse(tensors.metadata("evigate"), nullptr, false);
  if (!settings.is_object() || settings.value("format", "") != probe_format) {
    throw std::runtime_error("it is not an adapter for this version of the judge");
  }
  settings.at("base_sha256").get_to(base_sha256_);
  settings.at("first_adapted_layer").get_to(first_adapted_layer_);
  const auto& thresholds = settings.at("thresholds");
  for (const Profile profile : all_of_enum<Profile>())
    thresholds.at(name_of(profile)).get_to(thresholds_.support[profile]);
  thresholds.at("answerability").get_to(thresholds_.unanswerable);
  thresholds.at("certain").get_to(thresholds_.surely_answerable);
  thresholds.at("conflict").get_to(thresholds_.conflict);

  token_weight_ = tensors.get("token.weight", {0}).values();
  token_bias_ = tensors.get("token.bias", {1}).values()[0];
  const std::size_t width = tensors.get("marks", {mark_count, token_weight_.size()}).shape[1];
  const std::array parts = {tensors.get("head.nli", {head_count, nli_inputs}).values(),
                            tensors.get("head.states", {head_count, 2 * width}).values(),
                            tensors.get("head.features", {head_count, feature_count}).values(),
                            tensors.get("head.token", {head_count}).values(),
                            tensors.get("head.bias", {head_count}).values()};
  for (const Head head : all_of_enum<Head>()) {
    const auto& fitted = settings.at("calibration").at(name_of(head));
    calibration_[head] = {fitted.at("slope"), fitted.at("length"), fitted.at("intercept")};
    for (const std::vector<float>& part : parts) {
      const std::size_t size = part.size() / head_count;
      std::ranges::copy(std::span(part).subspan(static_cast<std::size_t>(head) * size, size),
                        std::back_inserter(head_weights_[head]));
    }
  }
}

void Adapter::attach_to(model::EncoderOptions& options) const {
  options.adapter = tensors_ ? &*tensors_ : nullptr;
  options.first_adapted_layer = first_adapted_layer_;
}

Score Adapter::score(const Probe& probe, const model::Encoding& encoding) const {
  const auto [entailed, neutral, contradicted] = encoding.logits;
  const float not_entailed = log_sum(neutral, contradicted) - entailed;
  Score score{.logit = not_entailed, .contradicts = contradicted > neutral};
  if (!is_fitted()) return score;

  const std::size_t width = token_weight_.size();
  const std::span<const float> states = encoding.states;
  const std::size_t tokens = probe.claim_tokens.size();
  std::vector<float> mean(width);
  float worst_token = -20;
  for (std::size_t token = 0; token < tokens; ++token) {
    const auto state = states.subspan((token + 1) * width, width);
    for (std::size_t i = 0; i < width; ++i) mean[i] += state[i] / static_cast<float>(tokens);
    score.token_logits.push_back(dot(state, token_weight_) + token_bias_);
    worst_token = std::max(worst_token, score.token_logits.back());
  }
  std::vector<float> inputs = {not_entailed, contradicted - log_sum(entailed, neutral), entailed, neutral,
                               contradicted};
  for (const auto part : {states.first(width), std::span<const float>(mean), std::span<const float>(probe.features)}) {
    inputs.insert(inputs.end(), part.begin(), part.end());
  }
  inputs.insert(inputs.end(), {worst_token, 1});
  score.logit = dot(inputs, head_weights_[probe.head]);
  return score;
}

double Adapter::risk(Head head, double logit, std::size_t claim_count) const {
  const Calibration& fitted = calibration_[head];
  return 1 /
         (1 + std::exp(-((fitted.slope * logit) + (fitted.length * length_allowance(claim_count)) + fitted.intercept)));
}

}  // namespace evigate::judge
