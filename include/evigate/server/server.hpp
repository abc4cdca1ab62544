#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "evigate/corpus/index.hpp"
#include "evigate/io/report.hpp"

// The sidecar. Link `evigate::server`.
namespace evigate {

class Pipeline;

struct ServerOptions {
  std::string host = "127.0.0.1";
  int port = 8080;             ///< 0: any free one.
  std::string token{};         ///< Asked of callers as a bearer token. Required off loopback.
  View view = View::end_user;  ///< Of every result. No request can change it.
  std::size_t threads = 0;     ///< Checks that run at once. 0: one for each core.
  std::size_t queue = 64;      ///< Checks that may wait. Past that, callers get 429.
  std::size_t max_body_bytes = std::size_t{8} << 20U;
  std::map<std::string, IndexOptions> indexes{};
};

/// Serves on threads of its own. Destroying it stops listening, and waits for what it has taken on.
class Server {
 public:
  /// `pipeline` must outlive the server.
  static Result<Server> start(const Pipeline& pipeline, ServerOptions options);

  [[nodiscard]] int port() const;

 private:
  class Running;
  std::shared_ptr<Running> running_;
};

}  // namespace evigate
