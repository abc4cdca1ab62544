#include "judge/local_model.hpp"

#include <fmt/core.h>

#include <future>
#include <utility>

#include "embedded.hpp"
#include "evigate/core/hash.hpp"

namespace evigate::judge {
namespace {

constexpr std::size_t sha256_size = 64;

/// What the file should hash to, where that is known; else what it does hash to.
Result<std::string> sha256_of(const ModelFile& file) {
  return file.expected_digest.size() == sha256_size ? file.expected_digest : verify(file);
}

}  // namespace

Status LocalModel::choose_adapter(const JudgeOptions& options, const std::string& weights_sha256) try {
  if (options.adapter == no_adapter) return Done{};
  Adapter adapter(options.adapter.empty() ? embedded::adapter() : adapter_file_.emplace(options.adapter).bytes());
  if (adapter.base_sha256() == weights_sha256) {
    adapter_ = std::move(adapter);
  } else if (!options.adapter.empty()) {
    return Error{ErrorCode::dependency, fmt::format("the adapter was fitted on other weights than {}", options.model),
                 options.adapter, "fit it again with this model"};
  }
  return Done{};
} catch (const std::exception& error) {
  return Error{ErrorCode::dependency, fmt::format("cannot use the adapter: {}", error.what()), options.adapter,
               "check `judge.adapter`, or fit it again with `./dev fit`"};
}

Result<std::shared_ptr<const LocalModel>> LocalModel::load(const JudgeOptions& options) {
  // The configuration comes first, so that a model that we cannot run is refused before its download.
  const auto config_file = fetch_verified(options.model, "config.json", options.hub);
  const auto config = config_file ? model::DebertaConfig::load(config_file->path) : config_file.error();
  if (!config) return config.error();
  const auto tokenizer_file = fetch_verified(options.model, "tokenizer.json", options.hub);
  if (!tokenizer_file) return tokenizer_file.error();
  const auto weights = fetch_model_file(options.model, "model.safetensors", options.hub);
  const auto sha256 = weights ? sha256_of(*weights) : weights.error();
  if (!sha256) return sha256.error();

  auto loaded = std::make_shared<LocalModel>();
  if (const auto status = loaded->choose_adapter(options, *sha256); !status) return status.error();
  const auto policy = options.threads == 1 ? std::launch::deferred : std::launch::async;
  auto verified = std::async(policy, [&] { return weights->expected_digest == *sha256 ? verify(*weights) : sha256; });
  auto pending_tokenizer = std::async(policy, [&] { return model::Tokenizer::load(tokenizer_file->path); });
  model::EncoderOptions encoder_options{.threads = options.threads, .exact = options.exact};
  loaded->adapter_.attach_to(encoder_options);
  auto encoder = model::Encoder::load(*config, weights->path, encoder_options);
  auto tokenizer = pending_tokenizer.get();
  if (const auto digest = verified.get(); !digest) return digest.error();
  if (!encoder) return encoder.error();
  if (!tokenizer) return tokenizer.error();
  loaded->encoder_ = *std::move(encoder);
  loaded->tokenizer_ = *std::move(tokenizer);
  return {std::move(loaded)};
}

std::string LocalModel::revision(const JudgeOptions& options) {
  Result<std::string> weights = std::string(default_model_sha256);
  if (options.model != default_model) {
    const auto file = fetch_model_file(options.model, "model.safetensors", options.hub);
    weights = file ? sha256_of(*file) : file.error();
  }
  Result<std::string> adapter = std::string(no_adapter);
  if (options.adapter.empty()) {
    if (weights && *weights == default_model_sha256) adapter = sha256_hex(embedded::adapter());
  } else if (options.adapter != no_adapter) {
    adapter = verify({options.adapter});
  }
  const auto brief = [](const Result<std::string>& digest) { return digest ? digest->substr(0, 16) : "unavailable"; };
  return fmt::format("weights:{} adapter:{}", brief(weights), brief(adapter));
}

Result<std::vector<Score>> LocalModel::score(std::span<const Probe> probes, Deadline deadline) const {
  std::vector<const model::Sequence*> sequences;
  sequences.reserve(probes.size());
  for (const Probe& probe : probes) sequences.push_back(&probe.sequence);
  const auto encodings = encoder_.run(sequences, deadline);
  if (!encodings) return encodings.error();
  std::vector<Score> scores;
  scores.reserve(probes.size());
  for (std::size_t i = 0; i < probes.size(); ++i) scores.push_back(adapter_.score(probes[i], (*encodings)[i]));
  return scores;
}

}  // namespace evigate::judge
