#include "model/deberta_config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>
#include <string>

#include "evigate/core/names.hpp"
#include "model/attention.hpp"

namespace evigate::model {
namespace {

using Json = nlohmann::json;

void require_deberta_v3(const Json& config) {
  const std::string architecture =
      config.value("architectures", Json::array({config.value("model_type", "unnamed")})).at(0);
  if (architecture != "DebertaV2ForSequenceClassification") {
    throw std::runtime_error(fmt::format("the architecture {} is not supported", architecture));
  }
  // Each option with the value that we build, and the one that transformers assumes if it is absent.
  const std::vector<std::tuple<std::string, Json, Json>> options = {{"relative_attention", true, false},
                                                                    {"share_att_key", true, false},
                                                                    {"position_biased_input", false, true},
                                                                    {"norm_rel_ebd", "layer_norm", "none"},
                                                                    {"hidden_act", "gelu", "gelu"},
                                                                    {"pooler_hidden_act", "gelu", "gelu"},
                                                                    {"type_vocab_size", 0, 0},
                                                                    {"conv_kernel_size", 0, 0}};
  for (const auto& [name, built, absent] : options) {
    if (const Json value = config.value(name, absent); value != built) {
      throw std::runtime_error(fmt::format("DeBERTa with {} = {} is not supported", name, value.dump()));
    }
  }
  const std::string attention = config.value("pos_att_type", Json()).dump();
  if (attention.find("c2p") == std::string::npos || attention.find("p2c") == std::string::npos) {
    throw std::runtime_error(fmt::format("DeBERTa with pos_att_type = {} is not supported", attention));
  }
}

void read_labels(const Json& names, DebertaConfig& config) {
  config.label_count = names.size();
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string name = ascii_lower(names.at(std::to_string(index)).get<std::string>());
    if (name == "entailment") config.labels[0] = index;
    if (name == "neutral" || name == "not_entailment") config.labels[1] = index;
    if (name == "contradiction") config.labels[2] = index;
  }
  if (!config.labels[0] || !config.labels[1]) {
    throw std::runtime_error(fmt::format("the labels {} are not those of natural language inference", names.dump()));
  }
}

}  // namespace

Result<DebertaConfig> DebertaConfig::load(const std::filesystem::path& file) try {
  const Json json = Json::parse(std::ifstream(file));
  require_deberta_v3(json);
  const auto size = [&](const char* name) {
    const auto value = json.at(name).get<std::int64_t>();
    if (value < 1 || value > 65536) throw std::runtime_error(fmt::format("{} = {} is not supported", name, value));
    return static_cast<std::size_t>(value);
  };
  DebertaConfig config{.layers = size("num_hidden_layers"),
                       .width = size("hidden_size"),
                       .heads = size("num_attention_heads"),
                       .inner_width = size("intermediate_size"),
                       .buckets = size("position_buckets"),
                       .max_distance = size(json.value("max_relative_positions", -1) < 1 ? "max_position_embeddings"
                                                                                         : "max_relative_positions"),
                       .epsilon = json.value("layer_norm_eps", 1e-7F)};
  if (config.width % (config.heads * column_multiple) != 0 || config.buckets < 4 ||
      config.max_distance <= (config.buckets / 2) + 1) {
    throw std::runtime_error("its sizes do not fit together");
  }
  read_labels(json.at("id2label"), config);
  return config;
} catch (const std::exception& error) {
  return Error{ErrorCode::dependency, error.what(), file.string(),
               "choose a DeBERTa-v3 model that was trained for natural language inference"};
}

std::int32_t DebertaConfig::position_row(std::int64_t distance) const {
  const auto span = static_cast<std::int64_t>(buckets);
  const std::int64_t middle = span / 2;
  std::int64_t bucket = std::abs(distance);
  if (bucket > middle) {  // Far positions share rows, on a logarithmic scale.
    const auto half = static_cast<float>(middle);
    const float scale =
        std::log(static_cast<float>(bucket) / half) / std::log(static_cast<float>(max_distance - 1) / half);
    bucket = static_cast<std::int64_t>(std::ceil(scale * (half - 1))) + middle;
  }
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(span + (distance < 0 ? -bucket : bucket), 0, (2 * span) - 1));
}

}  // namespace evigate::model
