#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "evigate/core/access.hpp"
#include "evigate/core/result.hpp"
#include "evigate/core/time.hpp"
#include "evigate/ports/identity.hpp"

namespace evigate {

/// One action on one resource. It never holds the resource's text.
struct AccessRequest {
  std::string_view resource{};
  Action action = Action::read;
  const Access* labels = nullptr;
};

/// An outside decider, such as a policy server.
class Authorizer : public Port {
 public:
  /// One decision for each request, in order; true allows. An error allows nothing.
  [[nodiscard]] virtual Result<std::vector<bool>> decide(const Principal& principal,
                                                         std::span<const AccessRequest> requests, Instant now,
                                                         Deadline deadline) const = 0;
};

}  // namespace evigate
