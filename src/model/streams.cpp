#include "model/streams.hpp"

#include <cmath>
#include <deque>

#include "evigate/core/names.hpp"
#include "evigate/core/threads.hpp"
#include "model/instruction_cap.hpp"
#include "system/failure.hpp"

namespace evigate::model {
namespace {

void require_time(Deadline deadline) {
  if (deadline.passed())
    throw Failure({ErrorCode::deadline, "the deadline passed before the model had read everything"});
}

}  // namespace

std::span<const float> output_of(ov::InferRequest& request, std::size_t output) {
  ov::Tensor tensor = request.get_output_tensor(output);
  const std::span<const float> values(tensor.data<float>(), tensor.get_size());
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw std::runtime_error("its output is not a number");
  return values;
}

/// Returns its request to the pool, finished, however the call ends.
struct Streams::Lease {
  Lease(Streams& owner, ov::InferRequest taken) : streams(owner), request(std::move(taken)) {}
  Lease(const Lease&) = delete;
  Lease(Lease&&) = delete;
  Lease& operator=(const Lease&) = delete;
  Lease& operator=(Lease&&) = delete;
  ~Lease() {
    try {
      request.cancel();
      request.wait();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the call is already ending with its first failure
    }
    const std::scoped_lock lock(streams.mutex_);
    streams.idle_.push_back(std::move(request));
    streams.returned_.notify_all();
  }
  Streams& streams;
  ov::InferRequest request;
};

Streams::Streams(ov::Core& core, const std::shared_ptr<ov::Model>& graph, std::size_t threads, bool exact) {
  const auto cores = static_cast<int>(thread_count(threads));
  const std::string cap = instruction_cap();
  const bool has_vnni = cap.empty() || cap.ends_with("vnni");
  const bool has_bf16 =
      cap.empty() && contains(core.get_property("CPU", ov::device::capabilities), ov::device::capability::BF16);
  ov::CompiledModel compiled = core.compile_model(
      graph, "CPU", ov::num_streams(cores), ov::inference_num_threads(cores), ov::hint::enable_cpu_pinning(false),
      ov::hint::inference_precision(has_bf16 && !exact ? ov::element::bf16 : ov::element::f32),
      ov::hint::dynamic_quantization_group_size(has_vnni && !exact ? 128 : 0));
  // Spare requests let the next sequence wait ready while a core finishes the last.
  for (int i = 0; i < 2 * cores; ++i) idle_.push_back(compiled.create_infer_request());
}

std::optional<ov::InferRequest> Streams::take(bool may_wait, Deadline deadline) {
  std::unique_lock lock(mutex_);
  while (may_wait && idle_.empty() && !deadline.passed())
    returned_.wait_for(lock, deadline.left(std::chrono::hours(1)));
  require_time(deadline);
  if (idle_.empty()) return std::nullopt;
  ov::InferRequest request = std::move(idle_.back());
  idle_.pop_back();
  return request;
}

void Streams::run(std::size_t count, const Step& fill, const Step& read, Deadline deadline) {
  std::deque<Lease> running;
  std::size_t finished = 0;
  const auto collect = [&] {
    while (
        !running.front().request.wait_for(std::max(deadline.left(std::chrono::hours(1)), std::chrono::milliseconds(1))))
      require_time(deadline);
    read(finished++, running.front().request);
    running.pop_front();
  };
  for (std::size_t index = 0; index < count; ++index) {
    // Waiting for a request while holding one could deadlock, so a holder reaps its own.
    std::optional<ov::InferRequest> request;
    while (!(request = take(running.empty(), deadline))) collect();
    fill(index, running.emplace_back(*this, std::move(*request)).request);
    running.back().request.start_async();
  }
  while (!running.empty()) collect();
}

}  // namespace evigate::model
