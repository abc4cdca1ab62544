#include "model/layers.hpp"

#include <openvino/op/add.hpp>
#include <openvino/op/constant.hpp>
#include <openvino/op/convert.hpp>
#include <openvino/op/gelu.hpp>
#include <openvino/op/matmul.hpp>
#include <openvino/op/multiply.hpp>
#include <openvino/op/mvn.hpp>
#include <openvino/op/reshape.hpp>
#include <openvino/op/softmax.hpp>
#include <openvino/op/subtract.hpp>
#include <openvino/op/transpose.hpp>

namespace evigate::model {

namespace op = ov::op;

Value integers(const Integers& values) { return op::v0::Constant::create(ov::element::i64, {values.size()}, values); }
Value floats(const ov::Shape& shape, const std::vector<float>& values) {
  return op::v0::Constant::create(ov::element::f32, shape, values);
}
Value add(const Value& a, const Value& b) { return make<op::v1::Add>(a, b); }
Value multiply(const Value& a, const Value& b) { return make<op::v1::Multiply>(a, b); }
Value times_transposed(const Value& a, const Value& b) { return make<op::v0::MatMul>(a, b, false, true); }
Value gelu(const Value& x) { return make<op::v7::Gelu>(x); }
Value reshape(const Value& x, const Value& shape) { return make<op::v1::Reshape>(x, shape, true); }
Value transpose(const Value& x, const Integers& order) { return make<op::v1::Transpose>(x, integers(order)); }

std::shared_ptr<op::v0::Parameter> parameter(ov::element::Type type, const ov::PartialShape& shape) {
  return std::make_shared<op::v0::Parameter>(type, shape);
}

Value Layers::norm(const Value& x, const std::string& name) const {
  const auto vector = [&](const char* part) {
    return floats({1, shape_.width}, weights_.base(name + part, {shape_.width}).values());
  };
  const Value standard = make<op::v6::MVN>(x, integers({-1}), true, shape_.epsilon, op::MVNEpsMode::INSIDE_SQRT);
  return add(multiply(standard, vector(".weight")), vector(".bias"));
}

Value Layers::linear(const Value& x, const std::vector<LinearPart>& parts, std::size_t inputs, bool quantised) const {
  const Matrix matrix = weights_.matrix(parts, inputs, quantised);
  Value weight = make<op::v0::Constant>(matrix.values);
  if (quantised) {  // The CPU plug-in knows this pattern, and multiplies in integers.
    const Value zero = op::v0::Constant::create(ov::element::u8, {}, {128});
    weight = make<op::v1::Subtract>(make<op::v0::Convert>(weight, ov::element::f32),
                                    make<op::v0::Convert>(zero, ov::element::f32));
    weight = multiply(weight, make<op::v0::Constant>(matrix.scales));
  }
  return add(times_transposed(x, weight), floats({1, matrix.values.get_shape()[0]}, weights_.bias(parts)));
}

Value Layers::split_heads(const Value& x) const {
  return transpose(reshape(x, integers({0, static_cast<std::int64_t>(shape_.heads),
                                        static_cast<std::int64_t>(shape_.width / shape_.heads)})),
                   {1, 0, 2});
}

Value Layers::project(const Value& x, const std::string& name, float factor) const {
  return split_heads(linear(x, {{name, shape_.width, factor}}));
}

Value Layers::mix(const Value& scores, const Value& values) const {
  const Value mixed = make<op::v0::MatMul>(make<op::v8::Softmax>(scores, -1), values);
  return reshape(transpose(mixed, {1, 0, 2}), integers({0, static_cast<std::int64_t>(shape_.width)}));
}

Value Layers::feed_forward(const Value& input, const Value& attended, const std::string& prefix) const {
  const Value x = norm(add(input, linear(attended, {{prefix + "attention.output.dense", shape_.width}})),
                       prefix + "attention.output.LayerNorm");
  const Value wide = gelu(linear(x, {{prefix + "intermediate.dense", shape_.inner_width}}));
  return norm(add(x, linear(wide, {{prefix + "output.dense", shape_.width}}, shape_.inner_width, quantised_)),
              prefix + "output.LayerNorm");
}

}  // namespace evigate::model
