#pragma once

#include "evigate/core/identity.hpp"

namespace evigate {

/// The base of every port. Implementations are immutable once built, and their const calls are
/// safe from many threads.
class Port {
 public:
  Port() = default;
  Port(const Port&) = delete;
  Port(Port&&) = delete;
  Port& operator=(const Port&) = delete;
  Port& operator=(Port&&) = delete;
  virtual ~Port() = default;

  [[nodiscard]] virtual Identity identity() const = 0;
};

}  // namespace evigate
