#include "model/deberta_graph.hpp"

#include <fmt/core.h>

#include <cmath>
#include <openvino/op/concat.hpp>
#include <openvino/op/constant.hpp>
#include <openvino/op/gather.hpp>
#include <openvino/op/shape_of.hpp>
#include <openvino/op/slice.hpp>
#include <string>
#include <vector>

#include "model/layers.hpp"

namespace evigate::model {
namespace {

namespace op = ov::op;

Value gather(const Value& x, const Value& rows, std::int64_t axis) {
  return make<op::v8::Gather>(x, rows, integers({axis}));
}
Value slice(const Value& x, const Value& start, const Value& stop, std::int64_t axis) {
  return make<op::v8::Slice>(x, start, stop, integers({1}), integers({axis}));
}

class Builder {
 public:
  Builder(const DebertaConfig& config, const Weights& weights, bool quantised)
      : config_(config),
        weights_(weights),
        layers_({config.width, config.heads, config.inner_width, config.epsilon}, weights, quantised),
        heads_(static_cast<std::int64_t>(config.heads)),
        head_width_(static_cast<std::int64_t>(config.width / config.heads)),
        scale_(1 / std::sqrt(3 * static_cast<float>(head_width_))) {}

  std::shared_ptr<ov::Model> build(ov::Core& core, MarkVectors marks) {
    const ov::ParameterVector inputs = {parameter(ov::element::f32, {-1, heads_ * head_width_}),
                                        parameter(ov::element::i32, {-1}),
                                        parameter(ov::element::i32, {-1}),
                                        parameter(ov::element::i32, {-1}),
                                        parameter(ov::element::i32, {-1}),
                                        parameter(ov::element::f32, {1, 1, -1})};
    padding_ = inputs[padding_input];
    key_rows_ = inputs[key_rows_input];
    query_rows_ = inputs[query_rows_input];
    length_ = make<op::v3::ShapeOf>(Value(inputs[marks_input]));
    ov::InferRequest projector = compile_projector(core);
    Value x = layers_.norm(inputs[embeddings_input], "embeddings.LayerNorm");
    for (std::size_t layer = 0; layer < config_.layers; ++layer) {
      if (marks.table != nullptr && layer == marks.layer) {
        x = add(x, gather(floats(marks.table->shape, marks.table->values()), inputs[marks_input], 0));
      }
      const std::string prefix = fmt::format("encoder.layer.{}.", layer);
      Value attended = attend(x, prefix + "attention.self.", projector);
      if (layer + 1 == config_.layers) {  // From here on tokens do not mix, so the unread ones can go.
        x = gather(x, inputs[rows_input], 0);
        attended = gather(attended, inputs[rows_input], 0);
      }
      x = layers_.feed_forward(x, attended, prefix);
    }
    const Value first = slice(x, integers({0}), integers({1}), 0);
    const Value pooled = gelu(layers_.exact_linear(first, {"pooler.dense", config_.width}));
    const Value logits = layers_.exact_linear(pooled, {"classifier", config_.label_count});
    return std::make_shared<ov::Model>(ov::OutputVector{logits, x}, inputs);
  }

 private:
  /// Projects the relative position table through a layer's weights: once, at load.
  [[nodiscard]] ov::InferRequest compile_projector(ov::Core& core) const {
    const ov::Shape shape{2 * config_.buckets, config_.width};
    const ov::ParameterVector inputs = {parameter(ov::element::f32, ov::Shape{config_.width, config_.width}),
                                        parameter(ov::element::f32, ov::Shape{1, config_.width}),
                                        parameter(ov::element::f32, ov::Shape{1})};
    const Value table = layers_.norm(floats(shape, weights_.base("encoder.rel_embeddings.weight", shape).values()),
                                     "encoder.LayerNorm");
    const Value projected =
        layers_.split_heads(multiply(add(times_transposed(table, inputs[0]), inputs[1]), inputs[2]));
    const auto model = std::make_shared<ov::Model>(ov::OutputVector{projected}, inputs);
    return core.compile_model(model, "CPU", ov::inference_num_threads(1), ov::hint::enable_cpu_pinning(false))
        .create_infer_request();
  }

  /// From the base weights: an adapter leaves positions alone.
  [[nodiscard]] Value positions(const std::string& name, float factor, ov::InferRequest& projector) const {
    const auto input = [&](std::size_t index) {
      ov::Tensor tensor = projector.get_input_tensor(index);
      return std::span(tensor.data<float>(), tensor.get_size());
    };
    weights_.base(name + ".weight", {config_.width, config_.width}).read(0, input(0));
    weights_.base(name + ".bias", {config_.width}).read(0, input(1));
    input(2)[0] = factor;
    projector.infer();
    const ov::Tensor output = projector.get_output_tensor();
    return make<op::v0::Constant>(ov::element::f32, output.get_shape(), output.data());
  }

  /// From [heads, n, 2n] by distance to [heads, n, n] by position. Rows of 2n-1 shift each row by
  /// one against the last, so two slices do what would be a slow gather.
  [[nodiscard]] Value by_position(const Value& scores) const {
    const Value start = add(length_, integers({-1}));
    const Value stride = add(start, length_);
    const Value flat = slice(reshape(scores, integers({heads_, -1})), start, add(start, multiply(length_, stride)), 1);
    const Value shifted = reshape(flat, make<op::v0::Concat>(ov::OutputVector{integers({heads_}), length_, stride}, 0));
    return slice(shifted, integers({0}), length_, 2);
  }

  [[nodiscard]] Value attend(const Value& x, const std::string& prefix, ov::InferRequest& projector) const {
    const Value query = layers_.project(x, prefix + "query_proj", scale_);
    const Value key = layers_.project(x, prefix + "key_proj");
    const Value position_keys = gather(positions(prefix + "key_proj", 1, projector), key_rows_, 1);
    const Value position_queries = gather(positions(prefix + "query_proj", scale_, projector), query_rows_, 1);
    const Value content_to_position = by_position(times_transposed(query, position_keys));
    const Value position_to_content = transpose(by_position(times_transposed(key, position_queries)), {0, 2, 1});
    const Value scores =
        add(times_transposed(query, key), add(add(content_to_position, position_to_content), padding_));
    return layers_.mix(scores, layers_.project(x, prefix + "value_proj"));
  }

  const DebertaConfig& config_;
  const Weights& weights_;
  Layers layers_;
  std::int64_t heads_;
  std::int64_t head_width_;
  float scale_;
  Value padding_;
  Value key_rows_;
  Value query_rows_;
  Value length_;
};

}  // namespace

std::shared_ptr<ov::Model> build_deberta(ov::Core& core, const DebertaConfig& config, const Weights& weights,
                                         MarkVectors marks, bool quantised) {
  return Builder(config, weights, quantised).build(core, marks);
}

}  // namespace evigate::model
