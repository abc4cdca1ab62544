#include "evigate/config.hpp"

#include <fmt/core.h>

#include "evigate/core/environment.hpp"
#include "io/blocks.hpp"
#include "io/parsers.hpp"

namespace evigate {
namespace {

using io::Block;
using io::Field;

std::filesystem::path read_path(const Field& field) {
  return std::filesystem::path(field.file()).parent_path() / field.text();
}

std::chrono::milliseconds read_milliseconds(const Field& field) {
  if (field.count() == 0) field.fail("it should be 1 or more");
  return std::chrono::milliseconds(field.count());
}

std::string read_model(const Field& field) {
  const std::filesystem::path folder = read_path(field);
  std::error_code ignored;
  return field.text() != rules_only && std::filesystem::is_directory(folder, ignored) ? folder.string() : field.text();
}

JudgeOptions read_judge(const Field& field) {
  if (field.node().is_scalar()) return {.model = read_model(field)};
  const Block block(field, {"model", "adapter", "profile", "exact", "threads"});
  JudgeOptions options{.profile = block.optional("profile", &Field::choice<Profile>).value_or(Profile::balanced),
                       .exact = block.optional("exact", &Field::flag).value_or(false),
                       .threads = block.optional("threads", &Field::count).value_or(0)};
  if (options.threads > max_threads) block.require("threads").fail("it should be at most 1024");
  options.model = block.optional("model", read_model).value_or(options.model);
  if (const auto adapter = block.find("adapter"))
    options.adapter = adapter->text() == no_adapter ? no_adapter : read_path(*adapter);
  return options;
}

PolicyServer read_authorizer(const Field& field) {
  const Block block(field, {"type", "url", "token_env", "timeout_ms"});
  PolicyServer server{.protocol = block.require("type").choice<PolicyProtocol>(), .url = block.require("url").text()};
  if (!server.url.starts_with("http://") && !server.url.starts_with("https://"))
    block.require("url").fail("it should start with http:// or https://");
  server.timeout = block.optional("timeout_ms", read_milliseconds).value_or(server.timeout);
  if (const auto variable = block.find("token_env")) {
    const auto token = environment(variable->text().c_str());
    if (!token) variable->fail(fmt::format("the environment variable {} is not set", variable->text()));
    server.bearer_token = *token;
  }
  return server;
}

}  // namespace

Result<Config> load_config(const std::filesystem::path& path) try {
  const std::string file = path.string();
  const io::Node document = io::read_document(path);
  const Block block(Field(document, file, ""),
                    {"judge", "pack", "task_knowledge_requirement", "obligations", "access_policy", "authorizer",
                     "require_gates", "deadline_ms", "receipts"});
  io::SharedBlocks shared(true);
  Config config{.judge = block.optional("judge", read_judge).value_or(JudgeOptions{}),
                .authorizer = block.optional("authorizer", read_authorizer),
                .receipts = block.optional("receipts", read_path).value_or("")};
  Settings& settings = config.settings;
  if (const auto field = block.find("pack")) settings.pack = shared.pack(*field);
  if (const auto field = block.find("task_knowledge_requirement")) settings.policy = shared.policy(*field);
  if (const auto field = block.find("obligations")) settings.obligations = shared.obligations(*field);
  if (const auto field = block.find("access_policy")) settings.access = shared.access_policy(*field);
  settings.require_gates = block.list("require_gates", &Field::choice<Gate>);
  settings.deadline = block.optional("deadline_ms", read_milliseconds);
  return config;
} catch (const Failure& failure) {
  return failure.error;
}

}  // namespace evigate
