#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "evigate/core/result.hpp"

namespace evigate::model {

/// The shape of a DeBERTa-v3 classifier that was trained for natural language inference.
struct DebertaConfig {
  std::size_t layers = 0;
  std::size_t width = 0;
  std::size_t heads = 0;
  std::size_t inner_width = 0;
  std::size_t buckets = 0;
  std::size_t max_distance = 0;
  float epsilon = 0;
  std::size_t label_count = 0;
  /// Where entailment, neutral and contradiction stand. A two-label model has no third.
  std::array<std::optional<std::size_t>, 3> labels{};

  /// Refuses, by name, any architecture or option that we do not build.
  static Result<DebertaConfig> load(const std::filesystem::path& file);

  /// The row of the relative position table for a query `distance` tokens after its key.
  [[nodiscard]] std::int32_t position_row(std::int64_t distance) const;
};

}  // namespace evigate::model
