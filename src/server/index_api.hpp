#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "corpus/engine.hpp"
#include "server/reply.hpp"

namespace evigate::server {

/// Infini-gram's HTTP API over local indexes, and our own batched count.
class IndexApi {
 public:
  explicit IndexApi(const std::map<std::string, IndexOptions>& indexes);

  [[nodiscard]] Reply list() const;
  [[nodiscard]] Reply query(std::string_view body, Deadline deadline) const;
  [[nodiscard]] Reply count(std::string_view body, Deadline deadline) const;

 private:
  std::map<std::string, corpus::Engine> engines_;
};

}  // namespace evigate::server
