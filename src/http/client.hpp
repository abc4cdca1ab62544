#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/result.hpp"

namespace evigate::http {

struct Request {
  std::string url{};
  std::string bearer_token{};            ///< Never sent on to another host.
  std::optional<std::string> json{};     ///< Present: a POST with this body.
  std::chrono::milliseconds timeout{0};  ///< For the whole call. 0: only a stall ends it.
  bool follow_redirects = false;
  bool wants_body = true;  ///< False: a HEAD.
  /// Takes a 200 reply's body in pieces, with its whole size or 0; false stops the call.
  /// Without it the body is kept in the Response.
  std::function<bool(std::string_view, std::uint64_t)> sink{};
  std::vector<std::string> wanted_headers{};
};

struct Response {
  long status = 0;  // NOLINT(google-runtime-int): libcurl's type
  std::string body{};
  std::chrono::seconds retry_after{0};
  /// For each wanted header, its first value along the redirects, or "".
  std::vector<std::string> headers{};
};

/// Keeps connections alive between calls. Safe from many threads.
class Client {
 public:
  Client();
  [[nodiscard]] Result<Response> send(const Request& request) const;

 private:
  struct Pool;
  std::shared_ptr<Pool> pool_;
};

}  // namespace evigate::http
