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

/// Adds DeBERTa's attention over one sequence to `out`. A row of `projected` holds a token's scaled query, its key and
/// its value.
void attend(const DebertaConfig& config, const Positions& positions, std::span<const float> projected,
            std::span<float> out);

}  // namespace evigate::model
