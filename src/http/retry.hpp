#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "evigate/core/time.hpp"
#include "http/client.hpp"

namespace evigate::http {

struct Patience {
  std::chrono::milliseconds timeout;  ///< For all attempts together.
  std::size_t attempts = 4;
  bool retries_forbidden = false;  ///< For a service that answers 403 to rapid calls.
};

/// Tries again after a lost connection, 408, 429 or 5xx, backing off or as `Retry-After` asks, unless
/// the request's sink has been given anything. Gives the last reply, whatever its status.
Result<Response> send_patiently(const Client& client, Request request, Patience patience, Deadline deadline);

/// Only a URL's scheme, host and port, since the rest may hold a secret.
std::string origin_of(std::string_view url);

}  // namespace evigate::http
