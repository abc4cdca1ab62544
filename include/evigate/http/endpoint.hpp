#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace evigate {

inline bool is_url(std::string_view text) { return text.starts_with("http://") || text.starts_with("https://"); }

/// A service that the user has named. Nothing else is ever called.
struct Endpoint {
  std::string url{};
  std::string name{};  ///< The model or index there. Default: the only one that it lists.
  std::string bearer_token{};
  std::chrono::milliseconds timeout{60'000};  ///< For one call, with its retries.
};

}  // namespace evigate
