#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace evigate::model {

/// A view of one stored tensor.
struct Tensor {
  std::string dtype;
  std::vector<std::size_t> shape;
  std::string_view bytes;

  /// Fills `out` with the numbers from index `first` on.
  void read(std::size_t first, std::span<float> out) const;
  [[nodiscard]] std::vector<float> values() const;
};

/// The tensors in a safetensors file, whose bytes must outlive it. Faults throw std::runtime_error.
class Safetensors {
 public:
  explicit Safetensors(std::string_view file);

  [[nodiscard]] bool has(const std::string& name) const { return tensors_.contains(name); }
  /// A zero in `shape` stands for any size.
  [[nodiscard]] const Tensor& get(const std::string& name, const std::vector<std::size_t>& shape) const;
  [[nodiscard]] std::string metadata(const std::string& key) const;

 private:
  std::map<std::string, Tensor> tensors_;
  std::map<std::string, std::string> metadata_;
};

}  // namespace evigate::model
