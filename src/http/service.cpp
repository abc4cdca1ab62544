#include "http/service.hpp"

#include <fmt/core.h>

#include "evigate/core/span.hpp"
#include "evigate/receipt/canonical.hpp"
#include "system/failure.hpp"

namespace evigate::http {

using Json = nlohmann::json;

Json parse_untrusted(std::string_view text) { return Json::parse(nests_deeper(text, 64) ? "" : text, nullptr, false); }

Response Service::send(Request request, Deadline deadline) const {
  request.bearer_token = endpoint_.bearer_token;
  auto response = send_patiently(client_, std::move(request),
                                 {.timeout = endpoint_.timeout, .retries_forbidden = retries_forbidden_}, deadline);
  if (!response) fail("did not answer: " + response.error().message, "check that it is running");
  return *std::move(response);
}

Json Service::read(const Response& response) const {
  Json reply = parse_untrusted(response.body);
  const Json* error =
      reply.is_object() && reply.contains("error") && !reply["error"].is_null() ? &reply["error"] : nullptr;
  if (error != nullptr || response.status != 200) {
    for (const char* key : {"message", "reason"}) {
      if (error != nullptr && error->contains(key)) error = &(*error)[key];
    }
    const std::string said = error == nullptr ? "" : ": " + body_of(*error);
    fail(fmt::format("answered HTTP {}{}", response.status, clipped(said, 300)));
  }
  if (reply.is_discarded()) fail("did not answer in JSON", "check the URL");
  return reply;
}

void Service::fail(std::string_view fault, std::string remedy) const {
  throw Failure(
      {ErrorCode::dependency, fmt::format("{} {}", role_, fault), origin_of(endpoint_.url), std::move(remedy)});
}

}  // namespace evigate::http
