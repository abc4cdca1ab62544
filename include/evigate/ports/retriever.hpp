#pragma once

#include <cstddef>
#include <string_view>

#include "evigate/core/case.hpp"
#include "evigate/core/result.hpp"
#include "evigate/ports/identity.hpp"

namespace evigate {

class Retriever : public Port {
 public:
  /// The best `count` passages, best first, each with an id and with its access labels. `query` is plain text.
  [[nodiscard]] virtual Result<Bundle> retrieve(std::string_view query, std::size_t count, Deadline deadline) const = 0;
};

}  // namespace evigate
