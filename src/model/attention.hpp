#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/deberta_config.hpp"

namespace evigate::model {

/// out += a × b, for matrices stored by rows. The columns of `b` are a multiple of `column_multiple`.
void add_product(std::span<float> out, std::span<const float> a, std::span<const float> b, std::size_t columns);
inline constexpr std::size_t column_multiple = 16;

/// One layer's keys and queries for relative positions: a row for each dimension, and in it a column for each row of
/// the position table, last first.
struct Positions {
  std::size_t columns = 0;
  std::vector<float> keys;
  std::vector<float> queries;
};

/// Part of a matrix that is stored by rows.
struct Rows {
  const float* data;
  std::size_t stride;
  [[nodiscard]] const float* operator[](std::size_t row) const { return data + (row * stride); }
  [[nodiscard]] Rows from(std::size_t row, std::size_t column) const { return {(*this)[row] + column, stride}; }
};

/// One sequence's projections.
struct Projections {
  Rows keys_values;  ///< For each token, its key and then its value.
  std::size_t tokens;
  Rows queries;  ///< Scaled. The first is the first token's, and the others are the last tokens'.
  std::size_t query_count;
};

/// Adds DeBERTa's attention to `out`, which has a row for each query.
void attend(const DebertaConfig& config, const Positions& positions, const Projections& projections,
            std::span<float> out);

}  // namespace evigate::model
