#include "model/safetensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace evigate::model {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

std::size_t width_of(std::string_view dtype) {
  if (dtype == "F32") return 4;
  return dtype == "F16" || dtype == "BF16" ? 2 : 0;
}

/// Branch-free, so that the loop over a matrix is vectorised. Weights are finite.
float from_half(std::uint32_t half) {
  const auto magnitude = std::bit_cast<std::uint32_t>(std::bit_cast<float>((half & 0x7FFFU) << 13U) * 0x1p112F);
  return std::bit_cast<float>(magnitude | ((half & 0x8000U) << 16U));
}

template <class Convert>
void widen(std::string_view bytes, std::span<float> out, Convert convert) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    std::uint16_t half = 0;
    std::memcpy(&half, &bytes[2 * i], 2);
    out[i] = convert(half);
  }
}

bool fills_its_shape(const Tensor& tensor) {
  std::size_t size = width_of(tensor.dtype);
  for (const std::size_t extent : tensor.shape) {
    if (__builtin_mul_overflow(size, extent, &size)) return false;
  }
  return size != 0 && size == tensor.bytes.size();
}

}  // namespace

void Tensor::read(std::size_t first, std::span<float> out) const {
  const std::size_t width = width_of(dtype);
  if ((first + out.size()) * width > bytes.size()) throw std::runtime_error("a read runs past its tensor");
  const std::string_view source = bytes.substr(first * width);
  if (dtype == "F32") {
    std::memcpy(out.data(), source.data(), out.size_bytes());
  } else if (dtype == "F16") {
    widen(source, out, [](std::uint32_t half) { return from_half(half); });
  } else {
    widen(source, out, [](std::uint32_t half) { return std::bit_cast<float>(half << 16U); });
  }
}

std::vector<float> Tensor::values() const {
  std::vector<float> all(bytes.size() / std::max<std::size_t>(width_of(dtype), 1));
  read(0, all);
  return all;
}

Safetensors::Safetensors(std::string_view file) {
  std::uint64_t header_size = 0;
  if (file.size() >= sizeof header_size) std::memcpy(&header_size, file.data(), sizeof header_size);
  if (header_size == 0 || header_size > file.size() - sizeof header_size) {
    throw std::runtime_error("it is not a whole safetensors file");
  }
  const auto header = nlohmann::json::parse(file.substr(sizeof header_size, header_size));
  const std::string_view data = file.substr(sizeof header_size + header_size);
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") {
      entry.get_to(metadata_);
      continue;
    }
    const auto [start, end] = entry.at("data_offsets").get<std::pair<std::size_t, std::size_t>>();
    if (start > end || end > data.size()) throw std::runtime_error(fmt::format("it is cut short before {}", name));
    tensors_[name] = {entry.at("dtype").get<std::string>(), entry.at("shape").get<std::vector<std::size_t>>(),
                      data.substr(start, end - start)};
  }
}

const Tensor& Safetensors::get(const std::string& name, const std::vector<std::size_t>& shape) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) throw std::runtime_error(fmt::format("the tensor {} is missing", name));
  const Tensor& tensor = found->second;
  const auto fits = [](std::size_t wanted, std::size_t actual) { return wanted == 0 || wanted == actual; };
  if (!std::ranges::equal(shape, tensor.shape, fits) || !fills_its_shape(tensor)) {
    throw std::runtime_error(fmt::format("the tensor {} is {} [{}], not floats of [{}]", name, tensor.dtype,
                                         fmt::join(tensor.shape, ", "), fmt::join(shape, ", ")));
  }
  return tensor;
}

std::string Safetensors::metadata(const std::string& key) const {
  const auto found = metadata_.find(key);
  return found == metadata_.end() ? "" : found->second;
}

}  // namespace evigate::model
