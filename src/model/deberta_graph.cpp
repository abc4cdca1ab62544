#include "model/deberta_graph.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <openvino/op/gather.hpp>
#include <openvino/op/op.hpp>
#include <string>
#include <vector>

#include "model/attention.hpp"
#include "model/layers.hpp"

namespace evigate::model {
namespace {

Value gather(const Value& x, const Value& rows) { return make<ov::op::v8::Gather>(x, rows, integers({0})); }

/// Takes rows that start with queries, each sequence's number of them, rows that end with keys and values, and each
/// sequence's length. Gives a row for each query.
class Attention final : public ov::op::Op {
 public:
  OPENVINO_OP("DebertaAttention")

  Attention(const ov::OutputVector& arguments, const DebertaConfig& config, std::shared_ptr<const Positions> positions)
      : Op(arguments), config_(config), positions_(std::move(positions)) {
    constructor_validate_and_infer_types();
  }

  void validate_and_infer_types() override {
    set_output_type(0, ov::element::f32, {get_input_partial_shape(0)[0], static_cast<std::int64_t>(config_.width)});
  }
  std::shared_ptr<ov::Node> clone_with_new_inputs(const ov::OutputVector& arguments) const override {
    return std::make_shared<Attention>(arguments, config_, positions_);
  }
  bool has_evaluate() const override { return true; }
  bool evaluate(ov::TensorVector& results, const ov::TensorVector& arguments) const override {
    const auto rows_of = [](const ov::Tensor& matrix) {
      return Rows{matrix.data<const float>(), matrix.get_shape()[1]};
    };
    const auto numbers_of = [](const ov::Tensor& list) {
      return std::span(list.data<const std::int32_t>(), list.get_size());
    };
    Rows queries = rows_of(arguments[0]);
    Rows keys_values = rows_of(arguments[2]);
    keys_values = keys_values.from(0, keys_values.stride - (2 * config_.width));
    std::span out(results[0].data<float>(), results[0].get_size());
    std::ranges::fill(out, 0.0F);
    for (std::size_t i = 0; i < arguments[1].get_size(); ++i) {
      const auto count = static_cast<std::size_t>(numbers_of(arguments[1])[i]);
      const auto tokens = static_cast<std::size_t>(numbers_of(arguments[3])[i]);
      attend(config_, *positions_, {keys_values, tokens, queries, count}, out);
      keys_values = keys_values.from(tokens, 0);
      queries = queries.from(count, 0);
      out = out.subspan(count * config_.width);
    }
    return true;
  }

 private:
  DebertaConfig config_;
  std::shared_ptr<const Positions> positions_;
};

/// Projects the relative position table through each layer's base weights: an adapter leaves positions alone.
class PositionTable {
 public:
  PositionTable(const DebertaConfig& config, const Weights& weights)
      : weights_(weights),
        width_(config.width),
        columns_(((2 * config.buckets) + column_multiple - 1) / column_multiple * column_multiple),
        table_(width_ * columns_) {
    const std::size_t rows = 2 * config.buckets;
    const std::vector<float> stored = weights.base("encoder.rel_embeddings.weight", {rows, width_}).values();
    const std::vector<float> gain = weights.base("encoder.LayerNorm.weight", {width_}).values();
    const std::vector<float> bias = weights.base("encoder.LayerNorm.bias", {width_}).values();
    for (std::size_t row = 0; row < rows; ++row) {
      const auto values = std::span(stored).subspan(row * width_, width_);
      const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(width_);
      double variance = config.epsilon;
      for (const float value : values) variance += (value - mean) * (value - mean) / static_cast<double>(width_);
      for (std::size_t i = 0; i < width_; ++i) {
        table_[(i * columns_) + rows - 1 - row] =
            (static_cast<float>((values[i] - mean) / std::sqrt(variance)) * gain[i]) + bias[i];
      }
    }
  }

  [[nodiscard]] std::shared_ptr<const Positions> project(const LinearPart& query, const LinearPart& key) const {
    return std::make_shared<Positions>(Positions{columns_, through(key), through(query)});
  }

 private:
  [[nodiscard]] std::vector<float> through(const LinearPart& part) const {
    std::vector<float> projected;
    projected.reserve(table_.size());
    for (const float bias : weights_.base(part.name + ".bias", {width_}).values())
      projected.insert(projected.end(), columns_, bias);
    add_product(projected, weights_.base(part.name + ".weight", {width_, width_}).values(), table_, columns_);
    for (float& value : projected) value *= part.factor;
    return projected;
  }

  const Weights& weights_;
  std::size_t width_;
  std::size_t columns_;
  std::vector<float> table_;
};

}  // namespace

std::shared_ptr<ov::Model> build_deberta(const DebertaConfig& config, const Weights& weights, MarkVectors marks,
                                         bool quantised) {
  const Layers layers({config.width, config.heads, config.inner_width, config.epsilon}, weights, quantised);
  const PositionTable positions(config, weights);
  const float scale = 1 / std::sqrt(3 * static_cast<float>(config.width) / static_cast<float>(config.heads));
  ov::ParameterVector inputs = {parameter(ov::element::f32, {-1, static_cast<std::int64_t>(config.width)})};
  while (inputs.size() <= firsts_input) inputs.push_back(parameter(ov::element::i32, {-1}));
  Value x = layers.norm(inputs[embeddings_input], "embeddings.LayerNorm");
  for (std::size_t layer = 0; layer < config.layers; ++layer) {
    if (marks.table != nullptr && layer == marks.layer)
      x = add(x, gather(floats(marks.table->shape, marks.table->values()), inputs[marks_input]));
    const std::string prefix = fmt::format("encoder.layer.{}.", layer);
    const LinearPart query{prefix + "attention.self.query_proj", config.width, scale};
    const LinearPart key{prefix + "attention.self.key_proj", config.width};
    const LinearPart value{prefix + "attention.self.value_proj", config.width};
    ov::OutputVector arguments;
    if (layer + 1 < config.layers) {
      const Value projected = layers.linear(x, {query, key, value});
      arguments = {projected, inputs[lengths_input], projected, inputs[lengths_input]};
    } else {  // Of the unread tokens, the last layer needs only the keys and values.
      const Value keys_values = layers.linear(x, {key, value});
      x = gather(x, inputs[rows_input]);
      arguments = {layers.linear(x, {query}), inputs[row_counts_input], keys_values, inputs[lengths_input]};
    }
    x = layers.feed_forward(x, make<Attention>(arguments, config, positions.project(query, key)), prefix);
  }
  const Value pooled = gelu(layers.exact_linear(gather(x, inputs[firsts_input]), {"pooler.dense", config.width}));
  const Value logits = layers.exact_linear(pooled, {"classifier", config.label_count});
  return std::make_shared<ov::Model>(ov::OutputVector{logits, x}, inputs);
}

}  // namespace evigate::model
