#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace evigate::cli {

/// Writes to standard error: one changing line on a terminal, and a line now and then in a log.
/// Safe from many threads.
class Progress {
 public:
  Progress();

  void downloading(std::string_view file, std::uint64_t done, std::uint64_t total);
  void checked(std::size_t cases);
  void working(std::string_view line);
  void say(std::string_view message);
  void clear();
  [[nodiscard]] double seconds() const;

 private:
  using Clock = std::chrono::steady_clock;
  void show(const std::string& line, bool always);
  void erase();

  std::mutex mutex_;
  bool is_terminal_;
  bool is_showing_ = false;
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_shown_ = started_;
  std::string last_file_;
};

}  // namespace evigate::cli
