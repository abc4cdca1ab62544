#include "model/encoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "evigate/core/threads.hpp"
#include "model/deberta_graph.hpp"
#include "model/streams.hpp"
#include "system/failure.hpp"
#include "system/files.hpp"

namespace evigate::model {

namespace {

using Group = std::span<const Sequence* const>;

std::size_t tokens_of(const Sequence* sequence) { return sequence->ids.size(); }
std::size_t states_of(const Sequence* sequence) { return 1 + sequence->ids.size() - sequence->read_from; }

std::size_t total(Group sequences, std::size_t (*size_of)(const Sequence*)) {
  return std::transform_reduce(sequences.begin(), sequences.end(), std::size_t{0}, std::plus{}, size_of);
}

/// Short sequences share a pass, and so one reading of the weights. Every core gets about as much.
std::vector<Group> group(Group sequences, std::size_t cores) {
  const std::size_t tokens = total(sequences, tokens_of);
  const std::size_t share = tokens / (cores * (1 + (tokens / (cores * window_tokens))));
  std::vector<Group> groups;
  while (!sequences.empty()) {
    std::size_t count = 1;
    for (std::size_t taken = tokens_of(sequences[0]); count < sequences.size();
         taken += tokens_of(sequences[count++])) {
      const std::size_t next = tokens_of(sequences[count]);
      if (taken + (next / 2) > share || taken + next > window_tokens) break;
    }
    groups.push_back(sequences.first(count));
    sequences = sequences.subspan(count);
  }
  return groups;
}

}  // namespace

class Encoder::Runtime {
 public:
  Runtime(const DebertaConfig& config, const std::filesystem::path& path, const EncoderOptions& options)
      : cores_(thread_count(options.threads)),
        config_(config),
        file_(path),
        stored_(file_.bytes()),
        weights_(stored_, options.adapter, "deberta."),
        words_(&weights_.base("embeddings.word_embeddings.weight", {0, config.width})),
        streams_(core_, build(options), options.threads, options.exact) {}

  std::vector<Encoding> run(std::span<const Sequence* const> sequences, Deadline deadline) {
    const std::vector<Group> groups = group(sequences, cores_);
    std::vector<Encoding> encodings;
    streams_.run(
        groups.size(), [&](std::size_t i, ov::InferRequest& request) { fill(request, groups[i]); },
        [&](std::size_t i, ov::InferRequest& request) { read(request, groups[i], encodings); }, deadline);
    return encodings;
  }

 private:
  std::shared_ptr<ov::Model> build(const EncoderOptions& options) {
    MarkVectors marks{.layer = options.first_adapted_layer};
    if (options.adapter != nullptr) marks.table = &options.adapter->get("marks", {0, config_.width});
    auto graph = build_deberta(config_, weights_, marks, !options.exact);
    file_.release_pages();
    return graph;
  }

  void fill(ov::InferRequest& request, Group sequences) const {
    const std::size_t n = padded(total(sequences, tokens_of));
    const std::size_t width = config_.width;
    const auto embeddings = shaped_input<float>(request, embeddings_input, {n, width});
    const auto marks = shaped_input<std::int32_t>(request, marks_input, {n});
    const auto rows = shaped_input<std::int32_t>(request, rows_input, {padded(total(sequences, states_of))});
    const auto row_counts = shaped_input<std::int32_t>(request, row_counts_input, {sequences.size()});
    const auto lengths = shaped_input<std::int32_t>(request, lengths_input, {sequences.size()});
    const auto firsts = shaped_input<std::int32_t>(request, firsts_input, {padded(sequences.size())});
    for (std::size_t i = 0, token = 0, row = 0; i < sequences.size(); ++i) {
      const Sequence& sequence = *sequences[i];
      lengths[i] = static_cast<std::int32_t>(sequence.ids.size());
      row_counts[i] = static_cast<std::int32_t>(states_of(&sequence));
      firsts[i] = static_cast<std::int32_t>(row);
      std::ranges::copy(sequence.marks, marks.subspan(token).begin());
      for (std::size_t at = 0; at < sequence.ids.size(); ++at, ++token) {
        // The word table is most of the file, so it stays mapped and out of the graph.
        words_->read(static_cast<std::size_t>(sequence.ids[at]) * width, embeddings.subspan(token * width, width));
        if (at == 0 || at >= sequence.read_from) rows[row++] = static_cast<std::int32_t>(token);
      }
    }
  }

  void read(ov::InferRequest& request, Group sequences, std::vector<Encoding>& encodings) const {
    constexpr float never = -30;
    auto logits = output_of(request, logits_output);
    auto states = output_of(request, states_output);
    for (const Sequence* sequence : sequences) {
      const auto own = states.first(states_of(sequence) * config_.width);
      Encoding& encoding = encodings.emplace_back(Encoding{.states = {own.begin(), own.end()}});
      std::ranges::transform(config_.labels, encoding.logits.begin(),
                             [&](auto label) { return label ? logits[*label] : never; });
      states = states.subspan(own.size());
      logits = logits.subspan(config_.label_count);
    }
  }

  std::size_t cores_;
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
