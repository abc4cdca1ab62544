#pragma once

#include <sched.h>

#include <algorithm>
#include <cstddef>
#include <thread>

namespace evigate {

/// `requested`, or for 0 the cores that this process may use.
inline std::size_t thread_count(std::size_t requested) {
  if (requested != 0) return requested;
#ifdef __linux__
  if (cpu_set_t cores{}; sched_getaffinity(0, sizeof cores, &cores) == 0) {
    return static_cast<std::size_t>(CPU_COUNT(&cores));
  }
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace evigate
