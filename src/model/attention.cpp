// As a graph, DeBERTa's attention spends most of its time shifting and transposing its two position terms. Here all
// three terms are summed in registers.
#include "model/attention.hpp"

#include <algorithm>
#include <array>

#include "model/instruction_cap.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/attention.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#include <hwy/foreach_target.h>
// These must follow it.
#include <hwy/aligned_allocator.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

// NOLINTBEGIN(modernize-avoid-c-arrays): vectors lose their attributes in std::array
HWY_BEFORE_NAMESPACE();
namespace evigate::model::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
using Vector = hn::Vec<decltype(floats)>;
constexpr std::size_t lanes = hn::MaxLanes(floats);
// A tile's sums must fit in the registers.
constexpr std::size_t tile_rows = lanes == 16 ? 4 : 2;
constexpr std::size_t tile_vectors = lanes == 16 ? 4 : 3;

/// Left alone, GCC loads a vector again for each use, and the loads become the limit.
HWY_INLINE Vector load_once(const float* from) {
  Vector vector = hn::LoadU(floats, from);  // NOLINT(misc-const-correctness): on x86 it is written below
#if HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

/// Runs `tile` with its size as constants: Height by Width, or less at an edge.
template <std::size_t Height, std::size_t Width, class Tile>
void tile_of_size(std::size_t height, std::size_t width, const Tile& tile) {
  if constexpr (Height > 1) {
    if (height < Height) return tile_of_size<Height - 1, Width>(height, width, tile);
  }
  if constexpr (Width > 1) {
    if (width < Width) return tile_of_size<Height, Width - 1>(height, width, tile);
  }
  tile.template run<Height, Width>();
}

struct ProductTile {
  float* out;
  std::size_t out_stride;
  Rows a;
  Rows b;
  std::size_t depth;

  template <std::size_t Height, std::size_t Width>
  HWY_NOINLINE void run() const {
    Vector sums[Height][Width];
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Height; ++r) {
      for (std::size_t v = 0; v < Width; ++v) sums[r][v] = hn::LoadU(floats, out + (r * out_stride) + (v * lanes));
    }
    for (std::size_t k = 0; k < depth; ++k) {
#pragma GCC unroll 8
      for (std::size_t r = 0; r < Height; ++r) {
        const Vector factor = hn::Set(floats, a[r][k]);
        for (std::size_t v = 0; v < Width; ++v)
          sums[r][v] = hn::MulAdd(factor, hn::LoadU(floats, b[k] + (v * lanes)), sums[r][v]);
      }
    }
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Height; ++r) {
      for (std::size_t v = 0; v < Width; ++v) hn::StoreU(sums[r][v], floats, out + (r * out_stride) + (v * lanes));
    }
  }
};

/// Each strip of `b` is copied together first, so that it stays in the cache whatever its stride.
void add_product(const ProductTile& whole, std::size_t rows, std::size_t columns) {
  constexpr std::size_t strip = tile_vectors * lanes;
  const auto packed = hwy::AllocateAligned<float>(whole.depth * strip);
  for (std::size_t column = 0; column < columns; column += strip) {
    const std::size_t width = std::min(strip, columns - column);
    for (std::size_t k = 0; k < whole.depth; ++k) std::copy_n(whole.b[k] + column, width, &packed[k * strip]);
    for (std::size_t row = 0; row < rows; row += 4) {
      tile_of_size<4, tile_vectors>(rows - row, width / lanes,
                                    ProductTile{whole.out + (row * whole.out_stride) + column,
                                                whole.out_stride,
                                                whole.a.from(row, 0),
                                                {packed.get(), strip},
                                                whole.depth});
    }
  }
}

/// score(i, j) = (query[i] + position_query[i - j]) · key[j] + query[i] · position_key[i - j].
/// A tile's queries lie one vector apart, so that each of its diagonals shares one vector of positions.
struct ScoreTile {
  float* out;
  std::size_t out_stride;
  Rows queries;
  Rows keys;  ///< A row for each dimension, as have the next two.
  Rows position_keys;
  Rows position_queries;
  std::size_t depth;

  template <std::size_t Height, std::size_t Width>
  HWY_NOINLINE void run() const {
    Vector sums[Height][Width];
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Height; ++r) {
      for (std::size_t v = 0; v < Width; ++v) sums[r][v] = hn::LoadU(floats, out + (r * out_stride) + (v * lanes));
    }
    for (std::size_t k = 0; k < depth; ++k) {
      Vector key[Width];
      for (std::size_t v = 0; v < Width; ++v) key[v] = load_once(keys[k] + (v * lanes));
#pragma GCC unroll 8
      for (std::size_t diagonal = 0; diagonal < Height + Width - 1; ++diagonal) {
        const Vector position_key = load_once(position_keys[k] + (diagonal * lanes) - ((Height - 1) * lanes));
        const Vector position_query = load_once(position_queries[k] + (diagonal * lanes) - ((Height - 1) * lanes));
#pragma GCC unroll 8
        for (std::size_t r = 0; r < Height; ++r) {
          const std::size_t v = diagonal + r - (Height - 1);
          if (v >= Width) continue;
          const Vector query = hn::Set(floats, queries[r][k]);
          sums[r][v] = hn::MulAdd(hn::Add(query, position_query), key[v], hn::MulAdd(query, position_key, sums[r][v]));
        }
      }
    }
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Height; ++r) {
      for (std::size_t v = 0; v < Width; ++v) hn::StoreU(sums[r][v], floats, out + (r * out_stride) + (v * lanes));
    }
  }
};

HWY_NOINLINE void softmax(float* row, std::size_t count, std::size_t room) {
  std::fill(row + count, row + room, row[0]);
  Vector most = hn::Load(floats, row);
  for (std::size_t i = lanes; i < room; i += lanes) most = hn::Max(most, hn::Load(floats, row + i));
  most = hn::MaxOfLanes(floats, most);
  Vector sum = hn::Zero(floats);
  for (std::size_t i = 0; i < room; i += lanes) {
    // The floor keeps weights from becoming denormal numbers, which are slow.
    const Vector weight = hn::Exp(floats, hn::Max(hn::Sub(hn::Load(floats, row + i), most), hn::Set(floats, -50)));
    hn::Store(weight, floats, row + i);
    sum = hn::Add(sum, hn::IfThenElseZero(hn::FirstN(floats, std::min(count - i, lanes)), weight));
  }
  const Vector inverse = hn::Div(hn::Set(floats, 1), hn::SumOfLanes(floats, sum));
  for (std::size_t i = 0; i < room; i += lanes) hn::Store(hn::Mul(hn::Load(floats, row + i), inverse), floats, row + i);
}

/// Works through the heads of one sequence.
class Heads {
 public:
  Heads(const DebertaConfig& config, const Projections& projections)
      : projections_(projections), width_(config.width), depth_(config.width / config.heads) {
    for (std::size_t at = 0; at < 2 * room_; ++at) {
      const std::int64_t distance = static_cast<std::int64_t>(room_) - static_cast<std::int64_t>(at);
      columns_.push_back((2 * config.buckets) - 1 - static_cast<std::size_t>(config.position_row(distance)));
    }
    near_ = std::min(room_, config.buckets / 2);
    std::fill_n(keys_.get(), depth_ * stride_, 0.0F);
  }

  void attend(const Positions& positions, std::size_t first, float* out) {
    const std::size_t count = projections_.query_count;
    const Rows keys = projections_.keys_values.from(0, first);
    for (std::size_t row = 0; row < count; ++row)
      std::copy_n(projections_.queries[row] + first, depth_, &queries_[row * depth_]);
    for (std::size_t token = 0; token < tokens_; ++token) {
      for (std::size_t k = 0; k < depth_; ++k) keys_[(k * stride_) + margin + token] = keys[token][k];
    }
    lay_out_by_distance({&positions.keys[first * positions.columns], positions.columns}, position_keys_.get());
    lay_out_by_distance({&positions.queries[first * positions.columns], positions.columns}, position_queries_.get());
    std::fill_n(scores_.get(), count * stride_, 0.0F);
    const std::size_t apart = count < tokens_ ? 1 : 0;
    score({0, apart, 0});
    score({apart, count, tokens_ - count});
    for (std::size_t row = 0; row < count; ++row) softmax(&scores_[(row * stride_) + margin], tokens_, room_);
    add_product({out + first, width_, {&scores_[margin], stride_}, keys.from(0, width_), tokens_}, count, depth_);
  }

 private:
  /// Queries of neighbouring tokens.
  struct Run {
    std::size_t begin;
    std::size_t end;
    std::size_t skipped;  ///< Earlier tokens that have no query.
  };

  void score(Run run) {
    for (; run.begin < run.end; run.begin += tile_rows * lanes) {
      for (std::size_t column = 0; column < room_ + lanes; column += tile_vectors * lanes) score_block(run, column);
    }
  }

  /// Each near distance has a column to itself, and far ones share theirs.
  HWY_NOINLINE void lay_out_by_distance(Rows table, float* out) const {
    for (std::size_t k = 0; k < depth_; ++k, out += distance_stride_) {
      for (std::size_t at = 0; at < room_ - near_; ++at) out[at] = table[k][columns_[at]];
      std::copy_n(table[k] + columns_[room_ - near_], 2 * near_, out + room_ - near_);
      for (std::size_t at = room_ + near_; at < 2 * room_; ++at) out[at] = table[k][columns_[at]];
    }
  }

  /// A query's scores start left of the first key, by as much as makes its loads of positions aligned.
  void score_block(Run run, std::size_t column) {
    constexpr std::size_t step = 32;  // Dimensions whose positions fit in the first cache.
    for (std::size_t k = 0; k < depth_; k += step) {
      for (std::size_t first = run.begin; first < std::min(run.begin + lanes, run.end); ++first) {
        const std::size_t token = first + run.skipped;
        const std::size_t shift = (lanes - (token % lanes)) % lanes;
        if (column >= tokens_ + shift) continue;
        const std::size_t key = margin + column - shift;
        const std::size_t distance = (k * distance_stride_) + room_ + column - shift - token;
        tile_of_size<tile_rows, tile_vectors>(hwy::DivCeil(run.end - first, lanes),
                                              hwy::DivCeil(tokens_ + shift - column, lanes),
                                              ScoreTile{&scores_[(first * stride_) + key],
                                                        lanes * stride_,
                                                        {&queries_[(first * depth_) + k], lanes * depth_},
                                                        {&keys_[(k * stride_) + key], stride_},
                                                        {&position_keys_[distance], distance_stride_},
                                                        {&position_queries_[distance], distance_stride_},
                                                        std::min(step, depth_ - k)});
      }
    }
  }

  static constexpr std::size_t margin = 16;
  using Buffer = hwy::AlignedFreeUniquePtr<float[]>;
  Projections projections_;
  std::size_t width_;
  std::size_t depth_;
  std::size_t tokens_ = projections_.tokens;
  std::size_t room_ = hwy::RoundUpTo(tokens_, lanes);
  // An odd number of cache lines, so that rows do not evict each other.
  std::size_t stride_ = (hwy::RoundUpTo(room_, 16) + (2 * margin)) | 16U;
  std::size_t distance_stride_ = (2 * stride_) + 16;
  std::size_t near_ = 0;
  std::vector<std::size_t> columns_;  ///< For each distance, from `room_` down.
  Buffer queries_ = hwy::AllocateAligned<float>(room_ * depth_);
  Buffer keys_ = hwy::AllocateAligned<float>(depth_ * stride_);
  Buffer position_keys_ = hwy::AllocateAligned<float>(depth_ * distance_stride_);
  Buffer position_queries_ = hwy::AllocateAligned<float>(depth_ * distance_stride_);
  Buffer scores_ = hwy::AllocateAligned<float>(room_ * stride_);
};

void add_matrix_product(std::span<float> out, std::span<const float> a, std::span<const float> b, std::size_t columns) {
  const std::size_t depth = b.size() / columns;
  add_product({out.data(), columns, {a.data(), depth}, {b.data(), columns}, depth}, out.size() / columns, columns);
}

void attend_in_turn(const DebertaConfig& config, const Positions& positions, const Projections& projections,
                    std::span<float> out) {
  Heads heads(config, projections);
  for (std::size_t first = 0; first < config.width; first += config.width / config.heads)
    heads.attend(positions, first, out.data());
}

}  // namespace
}  // namespace evigate::model::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace evigate::model {
namespace {

HWY_EXPORT(add_matrix_product);
HWY_EXPORT(attend_in_turn);

void limit_instructions() {
  [[maybe_unused]] static const bool is_limited = [] {
    const bool limits = instruction_cap().starts_with("avx2");
    if (limits) hwy::DisableTargets(HWY_AVX3 | HWY_AVX3_DL);
    return limits;
  }();
}

}  // namespace

void add_product(std::span<float> out, std::span<const float> a, std::span<const float> b, std::size_t columns) {
  limit_instructions();
  HWY_DYNAMIC_DISPATCH(add_matrix_product)(out, a, b, columns);
}

void attend(const DebertaConfig& config, const Positions& positions, const Projections& projections,
            std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(attend_in_turn)(config, positions, projections, out);
}

}  // namespace evigate::model
#endif
// NOLINTEND(modernize-avoid-c-arrays)
