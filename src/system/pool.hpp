#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace evigate::system {

/// Keeps costly scratch objects between calls, one for each call that runs at once.
template <class Item>
class Pool {
 public:
  /// Lends `use` an idle item, or a new one from `make`. An exception discards the item.
  template <class Make, class Use>
  auto lend(const Make& make, const Use& use) const {
    std::unique_ptr<Item> item;
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      item = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!item) item = make();
    auto result = use(*item);  // NOLINT(misc-const-correctness): it is moved out
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(item));
    return result;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Item>> idle_;
};

}  // namespace evigate::system
