#include "model/encoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <numeric>
#include <openvino/runtime/core.hpp>
#include <optional>

#include "evigate/core/names.hpp"
#include "evigate/core/threads.hpp"
#include "model/deberta_graph.hpp"
#include "system/files.hpp"

namespace evigate::model {
namespace {

ov::AnyMap compile_settings(const ov::Core& core, const EncoderOptions& options, int threads) {
  const bool has_bf16 = contains(core.get_property("CPU", ov::device::capabilities), ov::device::capability::BF16);
  return {ov::num_streams(threads), ov::inference_num_threads(threads), ov::hint::enable_cpu_pinning(false),
          ov::hint::inference_precision(has_bf16 && !options.exact ? ov::element::bf16 : ov::element::f32),
          ov::hint::dynamic_quantization_group_size(options.exact ? 0 : 128)};
}

/// Every new shape costs milliseconds of code generation and stays in memory, so sizes are rounded up.
std::size_t padded(std::size_t size) { return (size + 7) / 8 * 8; }

template <class Number>
std::span<Number> shaped_input(ov::InferRequest& request, GraphInput input, const ov::Shape& shape) {
  ov::Tensor tensor = request.get_input_tensor(input);
  tensor.set_shape(shape);
  const std::span values(tensor.data<Number>(), tensor.get_size());
  std::ranges::fill(values, Number{0});
  return values;
}

std::span<const float> output_of(ov::InferRequest& request, GraphOutput output) {
  ov::Tensor tensor = request.get_output_tensor(output);
  return {tensor.data<float>(), tensor.get_size()};
}

}  // namespace

class Encoder::Runtime {
 public:
  Runtime(const DebertaConfig& config, const std::filesystem::path& path, const EncoderOptions& options)
      : config_(config), file_(path), stored_(file_.bytes()) {
    const Weights weights(stored_, options.adapter);
    words_ = &weights.base("embeddings.word_embeddings.weight", {0, config.width});
    MarkVectors marks{.layer = options.first_adapted_layer};
    if (options.adapter != nullptr) marks.table = &options.adapter->get("marks", {0, config.width});
    const auto graph = build_deberta(core_, config, weights, marks, !options.exact);
    file_.release_pages();
    const auto threads = static_cast<int>(thread_count(options.threads));
    ov::CompiledModel compiled = core_.compile_model(graph, "CPU", compile_settings(core_, options, threads));
    // Spare requests let the next sequence wait ready while a core finishes the last.
    for (int i = 0; i < 2 * threads; ++i) idle_.push_back(compiled.create_infer_request());
  }

  Result<std::vector<Encoding>> run(std::span<const Sequence* const> sequences, Deadline deadline) {
    std::vector<Encoding> encodings;
    std::deque<Lease> running;
    const auto collect = [&] {
      encodings.push_back(finish(running.front().request));
      running.pop_front();
    };
    for (const Sequence* sequence : sequences) {
      // Waiting for a request while holding one could deadlock, so a holder reaps its own.
      std::optional<ov::InferRequest> request;
      while (!(request = take(running.empty()))) collect();
      running.emplace_back(*this, std::move(*request));
      if (deadline.passed()) return Error{ErrorCode::deadline, "the deadline passed before every claim was judged"};
      start(running.back().request, *sequence);
    }
    while (!running.empty()) collect();
    return encodings;
  }

 private:
  /// Returns its request to the pool, finished, however the call ends.
  struct Lease {
    Lease(Runtime& owner, ov::InferRequest taken) : runtime(owner), request(std::move(taken)) {}
    Lease(const Lease&) = delete;
    Lease(Lease&&) = delete;
    Lease& operator=(const Lease&) = delete;
    Lease& operator=(Lease&&) = delete;
    ~Lease() {
      try {
        request.wait();
      } catch (...) {  // NOLINT(bugprone-empty-catch): the call is already ending with its first failure
      }
      const std::scoped_lock lock(runtime.mutex_);
      runtime.idle_.push_back(std::move(request));
      runtime.returned_.notify_one();
    }
    Runtime& runtime;
    ov::InferRequest request;
  };

  std::optional<ov::InferRequest> take(bool may_wait) {
    std::unique_lock lock(mutex_);
    if (may_wait) returned_.wait(lock, [&] { return !idle_.empty(); });
    if (idle_.empty()) return std::nullopt;
    ov::InferRequest request = std::move(idle_.back());
    idle_.pop_back();
    return request;
  }

  void start(ov::InferRequest& request, const Sequence& sequence) const {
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
    const std::size_t read = tokens - sequence.read_from;
    const auto rows = shaped_input<std::int32_t>(request, rows_input, {padded(read)}).first(read);
    std::iota(rows.begin(), rows.end(), static_cast<std::int32_t>(sequence.read_from) - 1);
    rows[0] = 0;
    const auto key_rows = shaped_input<std::int32_t>(request, key_rows_input, {2 * n});
    const auto query_rows = shaped_input<std::int32_t>(request, query_rows_input, {2 * n});
    for (std::size_t i = 0; i < 2 * n; ++i) {
      const std::int64_t distance = static_cast<std::int64_t>(i + 1) - static_cast<std::int64_t>(n);
      key_rows[i] = config_.position_row(-distance);
      query_rows[i] = config_.position_row(distance);
    }
    request.start_async();
  }

  Encoding finish(ov::InferRequest& request) const {
    constexpr float never = -30;
    request.wait();
    const auto logits = output_of(request, logits_output);
    const auto states = output_of(request, states_output);
    Encoding encoding{.states = {states.begin(), states.end()}};
    std::ranges::transform(config_.labels, encoding.logits.begin(),
                           [&](auto label) { return label ? logits[*label] : never; });
    if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); })) {
      throw std::runtime_error("its output is not a number");
    }
    return encoding;
  }

  DebertaConfig config_;
  system::MappedFile file_;
  Safetensors stored_;
  const Tensor* words_ = nullptr;
  ov::Core core_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<ov::InferRequest> idle_;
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
} catch (const std::exception& error) {
  return Error{ErrorCode::dependency, fmt::format("the model failed: {}", error.what()), "",
               "fetch it again, or choose another --judge"};
}

}  // namespace evigate::model
