#pragma once

#include <string_view>

#include "evigate/core/result.hpp"
#include "evigate/core/task.hpp"
#include "evigate/ports/identity.hpp"

namespace evigate {

/// Chooses a class where the policy says `auto`.
class TaskClassifier : public Port {
 public:
  [[nodiscard]] virtual Result<TaskClass> classify(std::string_view question, const AuthorityPolicy& policy) const = 0;
};

}  // namespace evigate
