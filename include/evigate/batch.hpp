#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace evigate {

/// Runs jobs on worker threads and delivers their outputs in the order of submission. `submit`
/// blocks while a few jobs for each thread are unfinished, so memory does not grow with the input.
template <class Output>
class OrderedBatch {
 public:
  /// `deliver` is called on a thread of its own, one output at a time, and must not throw; nor may jobs.
  /// `flush` follows it whenever no further output is ready, so that outputs can share a write to the disk.
  OrderedBatch(
      std::size_t threads, std::function<void(Output)> deliver, std::function<void()> flush = [] {})
      : capacity_(32 * threads), deliver_(std::move(deliver)), flush_(std::move(flush)) {
    for (std::size_t i = 0; i < threads; ++i) threads_.emplace_back([this] { work(); });
    threads_.emplace_back([this] { deliver_in_order(); });
  }
  OrderedBatch(const OrderedBatch&) = delete;
  OrderedBatch(OrderedBatch&&) = delete;
  OrderedBatch& operator=(const OrderedBatch&) = delete;
  OrderedBatch& operator=(OrderedBatch&&) = delete;

  /// Waits until every output has been delivered.
  ~OrderedBatch() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

  void submit(std::function<Output()> job) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return outputs_.size() < capacity_; });
    outputs_.push_back(jobs_.emplace_back(std::move(job)).get_future());
    changed_.notify_all();
  }

 private:
  template <class Item>
  bool take(std::deque<Item>& queue, Item& item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || !queue.empty(); });
    if (queue.empty()) return false;
    item = std::move(queue.front());
    queue.pop_front();
    changed_.notify_all();
    return true;
  }

  void work() {
    for (std::packaged_task<Output()> job; take(jobs_, job);) job();
  }

  void deliver_in_order() {
    std::size_t unflushed = 0;
    for (std::future<Output> output; take(outputs_, output);) {
      deliver_(output.get());
      if (++unflushed < capacity_ && next_is_ready()) continue;
      flush_();
      unflushed = 0;
    }
  }

  bool next_is_ready() {
    const std::scoped_lock lock(mutex_);
    return !outputs_.empty() && outputs_.front().wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  std::size_t capacity_;
  std::function<void(Output)> deliver_;
  std::function<void()> flush_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<Output()>> jobs_;
  std::deque<std::future<Output>> outputs_;
  bool is_closed_ = false;
  std::vector<std::jthread> threads_;  ///< Last, so that they are joined before the rest is destroyed.
};

}  // namespace evigate
