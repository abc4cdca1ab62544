#include "evigate/http/authorizers.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "evigate/core/names.hpp"
#include "http/client.hpp"

namespace evigate {
namespace {

using Json = nlohmann::json;

Json subject_of(const Principal& principal) {
  Json properties = {{"tenant", principal.tenant}, {"groups", principal.groups}};
  if (principal.grant) properties["agent"] = principal.grant->agent;
  return {{"type", "user"}, {"id", principal.id}, {"properties", std::move(properties)}};
}

Json evaluation_of(const AccessRequest& request) {
  Json properties = Json::object();
  if (const Access* labels = request.labels) {
    properties = {{"tenant", labels->tenant},
                  {"allow", labels->allow.value_or(std::vector<std::string>{})},
                  {"deny", labels->deny}};
  }
  return {{"action", {{"name", name_of(request.action)}}},
          {"resource", {{"type", "document"}, {"id", request.resource}, {"properties", std::move(properties)}}}};
}

class RemoteAuthorizer final : public Authorizer {
 public:
  explicit RemoteAuthorizer(PolicyServer server) : server_(std::move(server)) {
    server_.url.erase(server_.url.find_last_not_of('/') + 1);
  }

  [[nodiscard]] Identity identity() const override {
    return {.name = std::string(name_of(server_.protocol)), .revision = "1", .configuration = server_.url};
  }

  [[nodiscard]] Result<std::vector<bool>> decide(const Principal& principal, std::span<const AccessRequest> requests,
                                                 Instant now, Deadline deadline) const override {
    // The context is never empty: some servers refuse a batch without one.
    const Json shared = {{"subject", subject_of(principal)},
                         {"context", {{"time", format_time(now)}, {"task", principal.task}}}};
    const Deadline until = Deadline::after(deadline.left(server_.timeout));
    std::vector<bool> decisions;
    while (!requests.empty()) {
      // OPA's data API answers one input at a time. AuthZEN servers cap their batches.
      const std::size_t most = server_.protocol == PolicyProtocol::opa ? 1 : 50;
      const auto batch = requests.first(std::min(most, requests.size()));
      requests = requests.subspan(batch.size());
      const Status status = server_.protocol == PolicyProtocol::opa ? ask_opa(shared, batch[0], until, decisions)
                                                                    : ask_authzen(shared, batch, until, decisions);
      if (!status) return status.error();
    }
    return decisions;
  }

 private:
  [[nodiscard]] Error failure(std::string_view cause) const {
    return {ErrorCode::dependency, fmt::format("the {} policy server failed: {}", name_of(server_.protocol), cause), "",
            "check that it is running, and `authorizer.url` and `authorizer.timeout_ms`"};
  }

  [[nodiscard]] Result<Json> post(std::string_view path, const Json& body, Deadline until) const {
    const std::chrono::milliseconds left = until.left(server_.timeout);
    if (left.count() <= 0) return failure("it did not answer in time");
    const auto response = client_.send({.url = server_.url + std::string(path),
                                        .bearer_token = server_.bearer_token,
                                        .json = body.dump(-1, ' ', false, Json::error_handler_t::replace),
                                        .timeout = left});
    if (!response) return failure(response.error().message);
    if (response->status != 200) return failure(fmt::format("HTTP {}", response->status));
    Json reply = Json::parse(response->body, nullptr, false);
    if (!reply.is_object()) return failure("its reply is not a JSON object");
    return reply;
  }

  Status ask_opa(Json input, const AccessRequest& request, Deadline until, std::vector<bool>& decisions) const {
    input.update(evaluation_of(request));
    const auto reply = post("", {{"input", std::move(input)}}, until);
    if (!reply) return reply.error();
    // An undefined rule, or a mistyped path, gives no result at all.
    const auto result = reply->find("result");
    decisions.push_back(result != reply->end() && *result == true);
    return Done{};
  }

  Status ask_authzen(Json body, std::span<const AccessRequest> batch, Deadline until,
                     std::vector<bool>& decisions) const {
    const bool is_single = batch.size() == 1;
    if (is_single) body.update(evaluation_of(batch[0]));
    for (const AccessRequest& request : is_single ? batch.first(0) : batch)
      body["evaluations"].push_back(evaluation_of(request));
    auto reply = post(is_single ? "/access/v1/evaluation" : "/access/v1/evaluations", body, until);
    if (!reply) return reply.error();
    const Json answers = is_single ? Json::array({*std::move(reply)}) : std::move((*reply)["evaluations"]);
    if (!answers.is_array() || answers.size() != batch.size())
      return failure("it did not give one decision for each request");
    for (const Json& answer : answers) {
      const auto decision = answer.find("decision");
      if (decision == answer.end() || !decision->is_boolean()) return failure("a decision is not true or false");
      decisions.push_back(decision->get<bool>());
    }
    return Done{};
  }

  PolicyServer server_;
  http::Client client_;
};

}  // namespace

std::shared_ptr<const Authorizer> make_authorizer(PolicyServer server) {
  return std::make_shared<RemoteAuthorizer>(std::move(server));
}

}  // namespace evigate
