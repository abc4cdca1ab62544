#include "model/encoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "model/deberta_graph.hpp"
#include "model/streams.hpp"
#include "system/failure.hpp"
#include "system/files.hpp"

namespace evigate::model {

class Encoder::Runtime {
 public:
  Runtime(const DebertaConfig& config, const std::filesystem::path& path, const EncoderOptions& options)
      : config_(config),
        file_(path),
        stored_(file_.bytes()),
        weights_(stored_, options.adapter, "deberta."),
        words_(&weights_.base("embeddings.word_embeddings.weight", {0, config.width})),
        streams_(core_, build(options), options.threads, options.exact) {}

  std::vector<Encoding> run(std::span<const Sequence* const> sequences, Deadline deadline) {
    std::vector<Encoding> encodings(sequences.size());
    streams_.run(
        sequences.size(), [&](std::size_t i, ov::InferRequest& request) { fill(request, *sequences[i]); },
        [&](std::size_t i, ov::InferRequest& request) { encodings[i] = read(request); }, deadline);
    return encodings;
  }

 private:
  std::shared_ptr<ov::Model> build(const EncoderOptions& options) {
    MarkVectors marks{.layer = options.first_adapted_layer};
    if (options.adapter != nullptr) marks.table = &options.adapter->get("marks", {0, config_.width});
    auto graph = build_deberta(core_, config_, weights_, marks, !options.exact);
    file_.release_pages();
    return graph;
  }

  void fill(ov::InferRequest& request, const Sequence& sequence) const {
    const std::size_t tokens = sequence.ids.size();
    const std::size_t n = padded(tokens);
    const std::size_t width = config_.width;
    // The word table is most of the file, so it stays mapped and out of the graph.
    const auto embeddings = shaped_input<float>(request, embeddings_input, {n, width});
    for (std::size_t i = 0; i < tokens; ++i) {
      words_->read(static_cast<std::size_t>(sequence.ids[i]) * width, embeddings.subspan(i * width, width));
    }
    std::ranges::copy(sequence.marks, shaped_input<std::int32_t>(request, marks_input, {n}).begin());
    std::ranges::fill(shaped_input<float>(request, padding_input, {1, 1, n}).subspan(tokens), -1e4F);
    const std::size_t wanted = tokens - sequence.read_from;
    const auto rows = shaped_input<std::int32_t>(request, rows_input, {padded(wanted)}).first(wanted);
    std::iota(rows.begin(), rows.end(), static_cast<std::int32_t>(sequence.read_from) - 1);
    rows[0] = 0;
    const auto key_rows = shaped_input<std::int32_t>(request, key_rows_input, {2 * n});
    const auto query_rows = shaped_input<std::int32_t>(request, query_rows_input, {2 * n});
    for (std::size_t i = 0; i < 2 * n; ++i) {
      const std::int64_t distance = static_cast<std::int64_t>(i + 1) - static_cast<std::int64_t>(n);
      key_rows[i] = config_.position_row(-distance);
      query_rows[i] = config_.position_row(distance);
    }
  }

  Encoding read(ov::InferRequest& request) const {
    constexpr float never = -30;
    const auto logits = output_of(request, logits_output);
    const auto states = output_of(request, states_output);
    Encoding encoding{.states = {states.begin(), states.end()}};
    std::ranges::transform(config_.labels, encoding.logits.begin(),
                           [&](auto label) { return label ? logits[*label] : never; });
    return encoding;
  }

  DebertaConfig config_;
  system::MappedFile file_;
  Safetensors stored_;
  Weights weights_;
  const Tensor* words_;
  ov::Core core_;
  Streams streams_;
};

Result<Encoder> Encoder::load(const DebertaConfig& config, const std::filesystem::path& weights,
                              const EncoderOptions& options) try {
  Encoder encoder;
  encoder.runtime_ = std::make_shared<Runtime>(config, weights, options);
  return encoder;
} catch (const std::exception& error) {
  return Error{ErrorCode::dependency, fmt::format("cannot load the model: {}", error.what()), weights.string(),
               "fetch the file again, or choose another --judge"};
}

Result<std::vector<Encoding>> Encoder::run(std::span<const Sequence* const> sequences, Deadline deadline) const try {
  return runtime_->run(sequences, deadline);
} catch (const Failure& failure) {
  return failure.error;
} catch (const std::exception& error) {
  return Error{ErrorCode::dependency, fmt::format("the model failed: {}", error.what()), "",
               "fetch it again, or choose another --judge"};
}

}  // namespace evigate::model
