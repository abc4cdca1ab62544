#include "io/endpoints.hpp"

#include <fmt/core.h>

#include "evigate/core/environment.hpp"

namespace evigate::io {

std::filesystem::path read_path(const Field& field) {
  return std::filesystem::path(field.file()).parent_path() / field.text();
}

std::string read_location(const Field& field) {
  std::error_code ignored;
  return field.text() != "rules" && std::filesystem::exists(read_path(field), ignored) ? read_path(field).string()
                                                                                       : field.text();
}

std::size_t read_positive(const Field& field) {
  if (field.count() == 0) field.fail("it should be 1 or more");
  return field.count();
}

std::size_t at_most(const Field& field, std::size_t most) {
  if (field.count() > most) field.fail(fmt::format("it should be at most {}", most));
  return field.count();
}

std::chrono::milliseconds read_milliseconds(const Field& field) {
  return std::chrono::milliseconds(read_positive(field));
}

std::string read_secret(const Field& field) {
  const auto secret = environment(field.text().c_str());
  if (!secret) field.fail(fmt::format("the environment variable {} is not set", field.text()));
  return *secret;
}

Endpoint read_endpoint(const Block& block, std::string_view location_key, std::string_view name_key) {
  Endpoint endpoint{block.optional(location_key, read_location).value_or(""), block.text(name_key),
                    block.optional("token_env", read_secret).value_or("")};
  endpoint.timeout = block.optional("timeout_ms", read_milliseconds).value_or(endpoint.timeout);
  return endpoint;
}

Endpoint read_model_endpoint(const Field& field) {
  const Endpoint endpoint = field.node().is_scalar()
                                ? Endpoint{field.text()}
                                : read_endpoint({field, {"url", "model", "token_env", "timeout_ms"}}, "url", "model");
  if (!is_url(endpoint.url)) field.fail("it needs a URL that starts with http:// or https://");
  return endpoint;
}

}  // namespace evigate::io
