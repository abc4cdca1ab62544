#pragma once

#include <string_view>

#include "evigate/core/result.hpp"
#include "evigate/ports/identity.hpp"

namespace evigate {

class ReceiptSink : public Port {
 public:
  /// Returns once the receipt, in canonical form, is stored for good.
  [[nodiscard]] virtual Status store(std::string_view receipt_id, std::string_view receipt) const = 0;
};

}  // namespace evigate
