#include "model/tagger.hpp"

#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>
#include <openvino/core/model.hpp>

#include "model/layers.hpp"
#include "model/streams.hpp"
#include "model/word_pieces.hpp"
#include "system/failure.hpp"
#include "system/files.hpp"

namespace evigate::model {
namespace {

using Json = nlohmann::json;
using Word = WordPieces::Word;

constexpr std::size_t window_tokens = 256;

Json read_config(const std::filesystem::path& file) {
  const Json config = Json::parse(std::ifstream(file));
  const bool is_supported =
      config.at("architectures").at(0) == "BertForTokenClassification" && config.at("hidden_act") == "gelu" &&
      config.value("position_embedding_type", "absolute") == "absolute" && config.at("num_attention_heads") > 0 &&
      config.at("max_position_embeddings") >= window_tokens;
  if (!is_supported) throw std::runtime_error("only BERT token classifiers are supported");
  return config;
}

/// Words of one text that are read together.
struct Window {
  std::size_t text;
  std::span<const Word> words;
  std::vector<std::int32_t> ids;
};

}  // namespace

class Tagger::Runtime {
 public:
  Runtime(const std::string& model, const HubOptions& hub, std::size_t threads)
      : config_(read_config(must(fetch_verified(model, "config.json", hub)).path)),
        pieces_(must(fetch_verified(model, "vocab.txt", hub)).path),
        fetched_(must(fetch_model_file(model, "model.safetensors", hub))),
        verified_(std::async(threads == 1 ? std::launch::deferred : std::launch::async, verify, fetched_)),
        file_(fetched_.path),
        stored_(file_.bytes()),
        weights_(stored_, nullptr, "bert."),
        width_(config_.at("hidden_size")),
        words_(weights_.base("embeddings.word_embeddings.weight", {0, width_})),
        positions_(weights_.base("embeddings.position_embeddings.weight", {0, width_}).values()),
        streams_(core_, build(), threads, false) {
    must(verified_.get());
    for (std::size_t label = 0; label < config_.at("id2label").size(); ++label)
      labels_.push_back(config_["id2label"].at(std::to_string(label)));
    if (positions_.size() < window_tokens * width_) throw std::runtime_error("its position table is too short");
    file_.release_pages();
  }

  std::vector<std::vector<Mention>> tag(std::span<const std::string_view> texts, Deadline deadline) {
    std::vector<std::vector<Word>> words;
    words.reserve(texts.size());
    std::vector<Window> windows;
    for (const std::string_view text : texts) {
      const std::size_t index = words.size();
      for (std::span<const Word> rest = words.emplace_back(pieces_.encode(text)); !rest.empty();
           rest = rest.subspan(windows.back().words.size())) {
        windows.push_back(first_window(index, rest));
      }
    }
    std::vector<std::vector<Mention>> mentions(texts.size());
    streams_.run(
        windows.size(), [&](std::size_t i, ov::InferRequest& request) { fill(windows[i], request); },
        [&](std::size_t i, ov::InferRequest& request) {
          read(windows[i], output_of(request, 0), mentions[windows[i].text]);
        },
        deadline);
    return mentions;
  }

 private:
  [[nodiscard]] std::shared_ptr<ov::Model> build() const {
    const std::size_t heads = config_.at("num_attention_heads");
    const Layers layers({width_, heads, config_.at("intermediate_size"), config_.value("layer_norm_eps", 1e-12F)},
                        weights_, true);
    const ov::ParameterVector inputs = {parameter(ov::element::f32, {-1, static_cast<std::int64_t>(width_)}),
                                        parameter(ov::element::f32, {1, 1, -1})};
    std::vector<float> first_segment(width_);
    weights_.base("embeddings.token_type_embeddings.weight", {0, width_}).read(0, first_segment);
    Value x = layers.norm(add(inputs[0], floats({1, width_}, first_segment)), "embeddings.LayerNorm");
    for (std::size_t layer = 0; layer < config_.at("num_hidden_layers"); ++layer) {
      const std::string prefix = fmt::format("encoder.layer.{}.", layer);
      const Value query = layers.project(x, prefix + "attention.self.query",
                                         std::sqrt(static_cast<float>(heads) / static_cast<float>(width_)));
      const Value scores = add(times_transposed(query, layers.project(x, prefix + "attention.self.key")), inputs[1]);
      x = layers.feed_forward(x, layers.mix(scores, layers.project(x, prefix + "attention.self.value")), prefix);
    }
    return std::make_shared<ov::Model>(
        ov::OutputVector{layers.exact_linear(x, {"classifier", config_.at("id2label").size()})}, inputs);
  }

  [[nodiscard]] Window first_window(std::size_t text, std::span<const Word> words) const {
    std::vector<std::int32_t> ids{pieces_.id_of("[CLS]")};
    std::size_t count = 0;
    for (; count < words.size() && ids.size() + words[count].ids.size() < window_tokens; ++count) {
      ids.insert(ids.end(), words[count].ids.begin(), words[count].ids.end());
    }
    ids.push_back(pieces_.id_of("[SEP]"));
    return {text, words.first(count), std::move(ids)};
  }

  void fill(const Window& window, ov::InferRequest& request) const {
    const std::size_t tokens = window.ids.size();
    const std::size_t room = padded(tokens, tokens < 64 ? 2 : 8);  // Most sentences are short.
    const auto embeddings = shaped_input<float>(request, 0, {room, width_});
    for (std::size_t i = 0; i < tokens; ++i)
      words_.read(static_cast<std::size_t>(window.ids[i]) * width_, embeddings.subspan(i * width_, width_));
    std::ranges::transform(embeddings, positions_, embeddings.begin(), std::plus{});
    std::ranges::fill(shaped_input<float>(request, 1, {1, 1, room}).subspan(tokens), -1e4F);
  }

  /// A word takes the label of its first piece.
  void read(const Window& window, std::span<const float> logits, std::vector<Mention>& mentions) const {
    std::size_t token = 1;
    bool is_open = false;
    for (const Word& word : window.words) {
      const auto row = logits.subspan(token * labels_.size(), labels_.size());
      const std::string& label = labels_[static_cast<std::size_t>(std::ranges::max_element(row) - row.begin())];
      token += word.ids.size();
      if (is_open && label.starts_with("I-")) {
        mentions.back().span.end = word.span.end;
      } else {
        is_open = label.size() > 2;
        if (is_open) mentions.push_back({word.span, label.substr(2)});
      }
    }
  }

  Json config_;
  WordPieces pieces_;
  ModelFile fetched_;
  std::future<Result<std::string>> verified_;
  system::MappedFile file_;
  Safetensors stored_;
  Weights weights_;
  std::size_t width_;
  const Tensor& words_;
  std::vector<float> positions_;
  std::vector<std::string> labels_;
  ov::Core core_;
  Streams streams_;
};

Tagger::Tagger(const std::string& model, const HubOptions& hub, std::size_t threads) try
    : runtime_(std::make_shared<Runtime>(model, hub, threads)) {
} catch (const Failure&) {
  throw;
} catch (const std::exception& error) {
  throw Failure({ErrorCode::dependency, fmt::format("cannot load the entity model: {}", error.what()), model,
                 "choose another --extractor"});
}

std::vector<std::vector<Mention>> Tagger::tag(std::span<const std::string_view> texts, Deadline deadline) const {
  return runtime_->tag(texts, deadline);
}

}  // namespace evigate::model
