#pragma once

#include <span>
#include <string>
#include <string_view>

#include "evigate/core/result.hpp"
#include "evigate/ports/identity.hpp"

namespace evigate {

/// One receipt, in canonical form.
struct Receipt {
  std::string id{};
  std::string canonical{};
};

/// A case's receipts. The generation receipt holds the ids of the other two.
struct Receipts {
  Receipt generation{};
  Receipt context{};
  Receipt authorization{};  ///< Confidential.
};

class ReceiptSink : public Port {
 public:
  /// Returns once the receipt is stored for good.
  [[nodiscard]] virtual Status store(std::string_view receipt_id, std::string_view receipt) const = 0;

  /// What the pipeline calls. A sink that can store many receipts at once overrides it.
  [[nodiscard]] virtual Status store_all(std::span<const Receipts> cases) const {
    for (const Receipts& each : cases) {
      for (const Receipt* receipt : {&each.context, &each.authorization, &each.generation}) {
        if (auto status = store(receipt->id, receipt->canonical); !status) return status;
      }
    }
    return Done{};
  }
};

}  // namespace evigate
