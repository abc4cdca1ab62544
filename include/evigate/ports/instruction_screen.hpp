#pragma once

#include <string_view>

#include "evigate/ports/identity.hpp"

namespace evigate {

/// Finds text that addresses the model instead of informing it.
class InstructionScreen : public Port {
 public:
  [[nodiscard]] virtual bool addresses_model(std::string_view text) const = 0;
};

}  // namespace evigate
