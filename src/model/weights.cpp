#include "model/weights.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <stdexcept>

// These loops touch every weight at start-up, so they get the widest vectors that the CPU has.
// Clang 19 leaves out the inline functions that a clone calls.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define EVIGATE_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define EVIGATE_VECTORISED
#endif

namespace evigate::model {
namespace {

EVIGATE_VECTORISED void add_low_rank(std::span<float> row, std::span<const float> up_row, std::span<const float> down) {
  for (std::size_t r = 0; r < up_row.size(); ++r) {
    const float factor = up_row[r];
    const auto down_row = down.subspan(r * row.size(), row.size());
    for (std::size_t i = 0; i < row.size(); ++i) row[i] += factor * down_row[i];
  }
}

/// Bytes around 128, and the scale that turns them back.
EVIGATE_VECTORISED float quantise(std::span<const float> row, std::span<std::uint8_t> out) {
  // As integers, magnitudes order the same way and the maximum vectorises.
  std::uint32_t largest = 1U << 23U;
  for (const float value : row) largest = std::max(largest, std::bit_cast<std::uint32_t>(value) & 0x7FFFFFFFU);
  const float scale = std::max(std::bit_cast<float>(largest), 1e-12F) / 127;
  const float inverse = 1 / scale;
  for (std::size_t i = 0; i < row.size(); ++i) {
    out[i] = static_cast<std::uint8_t>(
        static_cast<int>((row[i] * inverse) + 128.5F));  // NOLINT(bugprone-incorrect-roundings): never negative
  }
  return scale;
}

}  // namespace

const Tensor& Weights::base(const std::string& name, const std::vector<std::size_t>& shape) const {
  return base_.get(base_.has(name) ? name : prefix_ + name, shape);
}

Matrix Weights::matrix(const std::vector<LinearPart>& parts, std::size_t inputs, bool quantised) const {
  std::size_t outputs = 0;
  for (const LinearPart& part : parts) outputs += base(part.name + ".weight", {part.outputs, inputs}).shape[0];
  Matrix matrix{ov::Tensor(quantised ? ov::element::u8 : ov::element::f32, {outputs, inputs}),
                ov::Tensor(ov::element::f32, {outputs, 1})};
  const std::span scales(matrix.scales.data<float>(), outputs);
  std::vector<float> row(inputs);
  std::size_t written = 0;
  for (const LinearPart& part : parts) {
    const Tensor& stored = base(part.name + ".weight", {part.outputs, inputs});
    std::vector<float> down;
    std::vector<float> up;
    if (adapter_ != nullptr && adapter_->has(part.name + ".up")) {
      down = adapter_->get(part.name + ".down", {0, inputs}).values();
      up = adapter_->get(part.name + ".up", {part.outputs, down.size() / inputs}).values();
    }
    const std::size_t rank = down.size() / inputs;
    for (std::size_t output = 0; output < part.outputs; ++output, ++written) {
      stored.read(output * inputs, row);
      add_low_rank(row, std::span(up).subspan(output * rank, rank), down);
      if (quantised) {
        const std::span bytes(matrix.values.data<std::uint8_t>(), outputs * inputs);
        scales[written] = part.factor * quantise(row, bytes.subspan(written * inputs, inputs));
      } else {
        const std::span floats(matrix.values.data<float>(), outputs * inputs);
        std::ranges::transform(row, floats.subspan(written * inputs).begin(),
                               [&](float value) { return value * part.factor; });
      }
    }
  }
  return matrix;
}

std::vector<float> Weights::bias(const std::vector<LinearPart>& parts) const {
  std::vector<float> all;
  for (const LinearPart& part : parts) {
    for (const float value : base(part.name + ".bias", {part.outputs}).values()) all.push_back(value * part.factor);
  }
  return all;
}

}  // namespace evigate::model
