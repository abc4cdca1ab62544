#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <span>

namespace evigate::system {

/// A zeroed array that costs memory only where it is written, goes back to the system when it is
/// freed, and lies in huge pages if it can: reading it at random then misses the TLB far less.
template <class Item>
class Pages {
 public:
  explicit Pages(std::size_t count)
      : count_(count),
        address_(::mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (address_ == MAP_FAILED) throw std::bad_alloc();
    ::madvise(address_, bytes(), MADV_HUGEPAGE);
  }
  Pages(const Pages&) = delete;
  Pages(Pages&&) = delete;
  Pages& operator=(const Pages&) = delete;
  Pages& operator=(Pages&&) = delete;
  ~Pages() { ::munmap(address_, bytes()); }

  [[nodiscard]] std::span<Item> span() { return {static_cast<Item*>(address_), count_}; }

 private:
  [[nodiscard]] std::size_t bytes() const { return (count_ * sizeof(Item)) + 1; }
  std::size_t count_;
  void* address_;
};

}  // namespace evigate::system
