#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <openvino/runtime/core.hpp>
#include <optional>
#include <span>
#include <vector>

#include "evigate/core/time.hpp"

namespace evigate::model {

/// Every new shape costs milliseconds of code generation and stays in memory, so sizes are rounded up.
inline std::size_t padded(std::size_t size, std::size_t step = 8) { return (size + step - 1) / step * step; }

/// An input, reshaped and zeroed.
template <class Number>
std::span<Number> shaped_input(ov::InferRequest& request, std::size_t input, const ov::Shape& shape) {
  ov::Tensor tensor = request.get_input_tensor(input);
  tensor.set_shape(shape);
  const std::span values(tensor.data<Number>(), tensor.get_size());
  std::ranges::fill(values, Number{0});
  return values;
}

/// Throws if any of it is not a number.
std::span<const float> output_of(ov::InferRequest& request, std::size_t output);

/// A compiled graph with one stream for each core. Each pass runs on one core, so its
/// result does not depend on the number of threads. Safe from many threads.
class Streams {
 public:
  using Step = std::function<void(std::size_t, ov::InferRequest&)>;

  Streams(ov::Core& core, const std::shared_ptr<ov::Model>& graph, std::size_t threads, bool exact);

  /// Runs `count` passes. `fill` sets each one's inputs, and `read` takes their outputs in order.
  /// Past the deadline none is started, and it throws a Failure.
  void run(std::size_t count, const Step& fill, const Step& read, Deadline deadline);

 private:
  struct Lease;
  std::optional<ov::InferRequest> take(bool may_wait, Deadline deadline);

  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<ov::InferRequest> idle_;
};

}  // namespace evigate::model
