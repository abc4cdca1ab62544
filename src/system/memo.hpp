#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

namespace evigate::system {

/// Remembers at least the last `capacity` values stored or found, and at most twice that. Safe from
/// many threads.
template <class Value>
class Memo {
 public:
  explicit Memo(std::size_t capacity) : capacity_(capacity) {}

  [[nodiscard]] std::optional<Value> find(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    if (const auto found = young_.find(key); found != young_.end()) return found->second;
    const auto node = old_.extract(key);
    if (!node) return std::nullopt;
    keep(key, node.mapped());
    return std::move(node.mapped());
  }

  void store(const std::string& key, Value value) const {
    const std::scoped_lock lock(mutex_);
    keep(key, std::move(value));
  }

 private:
  void keep(const std::string& key, Value value) const {
    if (young_.size() >= capacity_) old_ = std::exchange(young_, {});
    young_.insert_or_assign(key, std::move(value));
  }

  std::size_t capacity_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, Value> young_;
  mutable std::unordered_map<std::string, Value> old_;
};

/// A value that is found on first use. A failure is not kept, so the next use tries again.
template <class Value>
class Lazy {
 public:
  template <class Find>
  Value get(const Find& find) const {
    {
      const std::scoped_lock lock(mutex_);
      if (value_) return *value_;
    }
    Value found = find();
    const std::scoped_lock lock(mutex_);
    value_ = found;
    return found;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<Value> value_;
};

}  // namespace evigate::system
