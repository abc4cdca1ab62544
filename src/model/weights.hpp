#pragma once

#include <cstddef>
#include <openvino/runtime/tensor.hpp>
#include <string>
#include <vector>

#include "model/safetensors.hpp"

namespace evigate::model {

/// A matrix ready for the graph: floats, or bytes with a scale for each row.
struct Matrix {
  ov::Tensor values;
  ov::Tensor scales;  ///< Only with bytes.
};

/// One stored linear layer, and a factor to fold into it.
struct LinearPart {
  std::string name;  ///< Without the model's prefix or ".weight".
  std::size_t outputs;
  float factor = 1;
};

/// The base model's weights with an adapter's low-rank updates merged in.
class Weights {
 public:
  /// Stored names may start with `prefix`.
  Weights(const Safetensors& base, const Safetensors* adapter, std::string prefix)
      : base_(base), adapter_(adapter), prefix_(std::move(prefix)) {}

  [[nodiscard]] const Tensor& base(const std::string& name, const std::vector<std::size_t>& shape) const;
  /// The parts' rows, one under the other.
  [[nodiscard]] Matrix matrix(const std::vector<LinearPart>& parts, std::size_t inputs, bool quantised) const;
  [[nodiscard]] std::vector<float> bias(const std::vector<LinearPart>& parts) const;

 private:
  const Safetensors& base_;
  const Safetensors* adapter_;
  std::string prefix_;
};

}  // namespace evigate::model
