#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

namespace evigate::cli {

using namespace std::chrono_literals;

Progress::Progress() : is_terminal_(::isatty(STDERR_FILENO) != 0) {}

void Progress::downloading(std::string_view file, std::uint64_t done, std::uint64_t total) {
  constexpr std::uint64_t bar_width = 24;
  const std::scoped_lock lock(mutex_);
  const std::string bar(total == 0 ? 0 : std::min(done, total) * bar_width / total, '#');
  const bool is_new = std::exchange(last_file_, file) != file;
  show(fmt::format("downloading {} [{:<{}}] {:.0f} of {:.0f} MB", file, bar, bar_width, static_cast<double>(done) / 1e6,
                   static_cast<double>(total) / 1e6),
       is_new);
}

void Progress::checked(std::size_t cases) {
  if (seconds() > 1) working(fmt::format("{} checked, {:.1f} a second", cases, static_cast<double>(cases) / seconds()));
}

void Progress::working(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  if (seconds() > 1) show(std::string(line), is_terminal_ && !is_showing_);
}

void Progress::say(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  erase();
  std::cerr << message << '\n';
}

void Progress::clear() {
  const std::scoped_lock lock(mutex_);
  erase();
}

double Progress::seconds() const { return std::chrono::duration<double>(Clock::now() - started_).count(); }

void Progress::show(const std::string& line, bool always) {
  if (!always && Clock::now() - last_shown_ < (is_terminal_ ? 100ms : 2'000ms * (1 + static_cast<int>(seconds() / 30))))
    return;
  last_shown_ = Clock::now();
  erase();
  std::cerr << line << (is_terminal_ ? "" : "\n");
  is_showing_ = is_terminal_;
}

void Progress::erase() {
  if (std::exchange(is_showing_, false)) std::cerr << "\r\x1B[K";
}

}  // namespace evigate::cli
