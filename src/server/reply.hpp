#pragma once

#include <string>

#include "http/service.hpp"

namespace evigate::server {

struct Reply {
  int status = 200;
  std::string body{};
  /// With a charset, cpp-httplib does not spend more time compressing a reply than we did making it.
  const char* type = "application/json; charset=utf-8";
};

inline Reply error_reply(int status, const std::string& message) {
  return {status, http::body_of({{"error", message}})};
}

}  // namespace evigate::server
