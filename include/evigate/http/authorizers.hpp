#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "evigate/ports/authorizer.hpp"

namespace evigate {

enum class PolicyProtocol : std::uint8_t { authzen, opa };
constexpr auto names_of(PolicyProtocol /*unused*/) { return std::to_array<std::string_view>({"authzen", "opa"}); }

struct PolicyServer {
  PolicyProtocol protocol = PolicyProtocol::authzen;
  /// For AuthZEN, the server's base URL. For OPA, the rule's: `…/v1/data/PACKAGE/RULE`.
  std::string url{};
  std::string bearer_token{};
  std::chrono::milliseconds timeout{2000};  ///< For one batch of decisions.
};

/// Asks a policy server. Only a literal `true` allows; a failure or a late reply is an error.
/// Link `evigate::http`.
std::shared_ptr<const Authorizer> make_authorizer(PolicyServer server);

}  // namespace evigate
