#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "evigate/core/verdict.hpp"

namespace evigate::server {

/// Counters in Prometheus's text format. Labels never hold a caller's text. Safe from many threads.
class Metrics {
 public:
  void note_request(const std::string& route, int status) {
    const std::scoped_lock lock(mutex_);
    ++requests_[{route, status}];
  }

  void note_check(Outcome outcome, double seconds) {
    const std::scoped_lock lock(mutex_);
    ++outcomes_[outcome];
    for (std::size_t i = 0; i < bounds.size(); ++i) within_.at(i) += seconds <= bounds.at(i) ? 1 : 0;
    ++checks_;
    seconds_ += seconds;
  }

  [[nodiscard]] std::string text(std::uint64_t held) const {
    const std::scoped_lock lock(mutex_);
    std::string out;
    const auto declare = [&](const char* name, const char* type, const char* help) {
      out += fmt::format("# HELP evigate_{0} {2}\n# TYPE evigate_{0} {1}\n", name, type, help);
    };
    declare("requests_total", "counter", "Requests answered.");
    for (const auto& [key, count] : requests_) {
      out += fmt::format("evigate_requests_total{{route=\"{}\",status=\"{}\"}} {}\n", key.first, key.second, count);
    }
    declare("results_total", "counter", "Cases checked, by the operator's result.");
    for (const Outcome outcome : all_of_enum<Outcome>()) {
      out += fmt::format("evigate_results_total{{result=\"{}\"}} {}\n", name_of(outcome), outcomes_[outcome]);
    }
    declare("check_seconds", "histogram", "From a check's arrival to its result.");
    for (std::size_t i = 0; i < bounds.size(); ++i)
      out += fmt::format("evigate_check_seconds_bucket{{le=\"{}\"}} {}\n", bounds.at(i), within_.at(i));
    out += fmt::format(
        "evigate_check_seconds_bucket{{le=\"+Inf\"}} {0}\nevigate_check_seconds_sum {1}\nevigate_check_seconds_count "
        "{0}\n",
        checks_, seconds_);
    declare("checks_held", "gauge", "Checks that are running or waiting.");
    return out + fmt::format("evigate_checks_held {}\n", held);
  }

 private:
  static constexpr std::array bounds{0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0};
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, int>, std::uint64_t> requests_;
  EnumMap<Outcome, std::uint64_t> outcomes_;
  std::array<std::uint64_t, bounds.size()> within_{};
  std::uint64_t checks_ = 0;
  double seconds_ = 0;
};

}  // namespace evigate::server
