#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "corpus/engine.hpp"
#include "server/reply.hpp"

namespace evigate::server {

/// Thrown with the reply that Infini-gram gives to such a request.
class Refusal : public std::runtime_error {
 public:
  Refusal(int its_status, const std::string& message) : std::runtime_error(message), status(its_status) {}
  int status;
};

/// Answers one query. `fields` holds `query` or `query_ids`, and the type's own options.
nlohmann::json answer_query(const corpus::Engine& engine, const std::string& type, nlohmann::json fields,
                            Deadline deadline);

}  // namespace evigate::server
