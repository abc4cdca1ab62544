#pragma once

#include <fmt/core.h>

#include <chrono>
#include <optional>
#include <string>

namespace evigate {

using Instant = std::chrono::sys_seconds;

inline Instant current_time() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

/// RFC 3339, in UTC.
inline std::string format_time(Instant instant) {
  const auto day = std::chrono::floor<std::chrono::days>(instant);
  const std::chrono::year_month_day date{day};
  const std::chrono::hh_mm_ss time{instant - day};
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), time.hours().count(),
                     time.minutes().count(), time.seconds().count());
}

/// Only as `format_time` writes it.
inline std::optional<Instant> parse_time(const std::string& text) {
  const auto number = [&](std::size_t at, std::size_t digits) {
    int value = 0;
    for (const char digit : text.substr(at, digits)) value = (10 * value) + (digit - '0');
    return value;
  };
  if (text.size() != 20 || text.find_first_not_of("0123456789-:TZ") != std::string::npos) return std::nullopt;
  const Instant instant = std::chrono::sys_days(std::chrono::year(number(0, 4)) / number(5, 2) / number(8, 2)) +
                          std::chrono::seconds((number(11, 2) * 3600) + (number(14, 2) * 60) + number(17, 2));
  return format_time(instant) == text ? std::optional(instant) : std::nullopt;
}

/// Of two times at which something may end.
inline std::optional<Instant> earlier(std::optional<Instant> a, std::optional<Instant> b) {
  return a && b ? std::min(a, b) : std::max(a, b);
}

/// When a call must have returned. The default never passes.
class Deadline {
 public:
  Deadline() = default;
  static Deadline after(std::chrono::milliseconds wait) { return Deadline(Clock::now() + wait); }

  [[nodiscard]] bool passed() const { return at_ && Clock::now() >= *at_; }

  bool operator<(const Deadline& other) const { return at_ && (!other.at_ || *at_ < *other.at_); }

  /// The time left, or `cap` if that is less.
  [[nodiscard]] std::chrono::milliseconds left(std::chrono::milliseconds cap) const {
    if (!at_) return cap;
    return std::min(cap, std::chrono::ceil<std::chrono::milliseconds>(*at_ - Clock::now()));
  }

 private:
  using Clock = std::chrono::steady_clock;
  explicit Deadline(Clock::time_point at) : at_(at) {}
  std::optional<Clock::time_point> at_;
};

}  // namespace evigate
