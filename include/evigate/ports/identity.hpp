#pragma once

#include <string>

namespace evigate {

/// Names a plug-in in receipts. It changes whenever the plug-in's behaviour does.
struct Identity {
  std::string name{};
  std::string revision{};
  std::string configuration{};  ///< Recorded only as a hash.
  std::string family{};         ///< For a model: its lineage, to compare with the generator's.
};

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
