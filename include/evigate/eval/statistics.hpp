#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <span>

namespace evigate {

/// A share or a difference of shares, with its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

inline constexpr double z_95 = 1.959964;

inline double share(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// Wilson's interval, which holds near 0 and 1.
inline Estimate proportion(double value, double count) {
  if (count <= 0) return {0, 0, 1};
  const double pull = z_95 * z_95 / count;
  const double middle = (value + (pull / 2)) / (1 + pull);
  const double reach = z_95 * std::sqrt((value * (1 - value) / count) + (pull / (4 * count))) / (1 + pull);
  return {value, std::max(0.0, middle - reach), std::min(1.0, middle + reach)};
}

/// The change in a rate over pairs, by Agresti and Min's interval.
inline Estimate paired_change(std::size_t better, std::size_t worse, std::size_t pairs) {
  const double net = static_cast<double>(better) - static_cast<double>(worse);
  const double count = static_cast<double>(pairs) + 2;
  const double reach = z_95 * std::sqrt(static_cast<double>(better + worse) + 1 - (net * net / count)) / count;
  const double value = share(better, pairs) - share(worse, pairs);
  return {value, std::clamp((net / count) - reach, -1.0, value), std::clamp((net / count) + reach, value, 1.0)};
}

/// The exact one-sided sign test: the chance of `worse` or more, were each flip as likely to go either way.
inline double sign_test(std::size_t better, std::size_t worse) {
  const std::size_t flips = better + worse;
  double log_term = -static_cast<double>(flips) * std::numbers::ln2;
  double chance = 0;
  for (std::size_t k = 0; k <= better; ++k) {
    chance += std::exp(log_term);
    if (k < flips) log_term += std::log(static_cast<double>(flips - k) / static_cast<double>(k + 1));
  }
  return std::min(chance, 1.0);
}

inline double mean_of(std::span<const double> values) {
  return values.empty() ? 0 : std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// The sample's standard deviation.
inline double deviation_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return values.size() < 2 ? 0 : std::sqrt(squares / static_cast<double>(values.size() - 1));
}

}  // namespace evigate
