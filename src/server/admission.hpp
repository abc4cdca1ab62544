#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace evigate::server {

/// Lets a few jobs run and some more wait, first come first served, and turns the rest away.
class Admission {
 public:
  Admission(std::size_t running, std::size_t waiting) : running_(running), waiting_(waiting) {}

  /// False, at once, if there was no room. `job` must not throw.
  template <class Job>
  bool run(const Job& job) {
    std::unique_lock lock(mutex_);
    if (admitted_ - finished_ >= running_ + waiting_) return false;
    const std::uint64_t ticket = admitted_++;
    turned_.wait(lock, [&] { return ticket < finished_ + running_; });
    lock.unlock();
    job();
    lock.lock();
    ++finished_;
    turned_.notify_all();
    return true;
  }

  [[nodiscard]] std::size_t capacity() const { return running_ + waiting_; }

  [[nodiscard]] std::uint64_t held() const {
    const std::scoped_lock lock(mutex_);
    return admitted_ - finished_;
  }

 private:
  std::size_t running_;
  std::size_t waiting_;
  mutable std::mutex mutex_;
  std::condition_variable turned_;
  std::uint64_t admitted_ = 0;
  std::uint64_t finished_ = 0;
};

}  // namespace evigate::server
