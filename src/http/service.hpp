#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "evigate/http/endpoint.hpp"
#include "http/retry.hpp"

namespace evigate::http {

/// JSON as a request's body. Text that is not UTF-8 is mended, not refused.
inline std::string body_of(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// JSON from outside. Discarded if it is no JSON, or is nested past all reason.
nlohmann::json parse_untrusted(std::string_view text);

/// An endpoint that speaks JSON. Faults throw a Failure that names it.
class Service {
 public:
  /// `role` is what messages call it, such as "the judge".
  Service(Endpoint endpoint, std::string role, bool retries_forbidden = false)
      : endpoint_(std::move(endpoint)), role_(std::move(role)), retries_forbidden_(retries_forbidden) {}

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

  /// The reply, whatever its status.
  [[nodiscard]] Response send(Request request, Deadline deadline) const;
  /// The JSON of a reply with status 200 and no `error`.
  [[nodiscard]] nlohmann::json read(const Response& response) const;
  [[noreturn]] void fail(std::string_view fault, std::string remedy = "") const;

 private:
  Endpoint endpoint_;
  std::string role_;
  bool retries_forbidden_;
  Client client_;
};

}  // namespace evigate::http
