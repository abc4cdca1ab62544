#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <openvino/op/parameter.hpp>
#include <string>
#include <vector>

#include "model/weights.hpp"

// The parts of a graph that BERT and DeBERTa share.
namespace evigate::model {

using Value = ov::Output<ov::Node>;
using Integers = std::vector<std::int64_t>;

template <class Operation, class... Arguments>
Value make(const Arguments&... arguments) {
  return std::make_shared<Operation>(arguments...);
}

Value integers(const Integers& values);
Value floats(const ov::Shape& shape, const std::vector<float>& values);
Value add(const Value& a, const Value& b);
Value multiply(const Value& a, const Value& b);
Value times_transposed(const Value& a, const Value& b);
Value gelu(const Value& x);
Value reshape(const Value& x, const Value& shape);
Value transpose(const Value& x, const Integers& order);
std::shared_ptr<ov::op::v0::Parameter> parameter(ov::element::Type type, const ov::PartialShape& shape);

struct LayerShape {
  std::size_t width;
  std::size_t heads;
  std::size_t inner_width;
  float epsilon;
};

class Layers {
 public:
  Layers(LayerShape shape, const Weights& weights, bool quantised)
      : shape_(shape), weights_(weights), quantised_(quantised) {}

  [[nodiscard]] Value norm(const Value& x, const std::string& name) const;
  /// In 32-bit floats, however the rest is stored.
  [[nodiscard]] Value exact_linear(const Value& x, const LinearPart& part) const {
    return linear(x, {part}, shape_.width, false);
  }
  /// The parts' outputs, side by side.
  [[nodiscard]] Value linear(const Value& x, const std::vector<LinearPart>& parts) const {
    return linear(x, parts, shape_.width, quantised_);
  }
  [[nodiscard]] Value split_heads(const Value& x) const;
  /// A query, key or value, as [heads, n, head width].
  [[nodiscard]] Value project(const Value& x, const std::string& name, float factor = 1) const;
  /// From attention scores and values to [n, width].
  [[nodiscard]] Value mix(const Value& scores, const Value& values) const;
  /// The rest of a layer, after attention.
  [[nodiscard]] Value feed_forward(const Value& input, const Value& attended, const std::string& prefix) const;

 private:
  [[nodiscard]] Value linear(const Value& x, const std::vector<LinearPart>& parts, std::size_t inputs,
                             bool quantised) const;

  LayerShape shape_;
  const Weights& weights_;
  bool quantised_;
};

}  // namespace evigate::model
