#include "evigate/config.hpp"

#include <sstream>

#include "io/blocks.hpp"
#include "io/endpoints.hpp"
#include "io/parsers.hpp"

namespace evigate {
namespace {

using io::Block;
using io::Field;
using io::read_location;
using io::read_path;
using io::read_positive;

using io::at_most;
using io::set;

double read_share(const Field& field) {
  if (field.number() < 0 || field.number() > 1) field.fail("it should be from 0 to 1");
  return field.number();
}

enum class LlmClaims : std::uint8_t { all, doubtful };
constexpr auto names_of(LlmClaims /*unused*/) { return std::to_array<std::string_view>({"all", "doubtful"}); }

JudgeOptions read_judge(const Field& field) {
  if (field.node().is_scalar()) return {.model = read_location(field)};
  const Block block(field, {"model", "adapter", "profile", "exact", "threads", "threshold", "llm", "llm_claims",
                            "llm_cache", "llm_window_bytes"});
  JudgeOptions options;
  set(options.model, block, "model", read_location);
  set(options.profile, block, "profile", &Field::choice<Profile>);
  set(options.exact, block, "exact", &Field::flag);
  set(options.threads, block, "threads", [](const Field& threads) { return at_most(threads, max_threads); });
  set(options.threshold, block, "threshold", read_share);
  set(options.llm, block, "llm", io::read_model_endpoint);
  set(options.llm_options.cache, block, "llm_cache", read_path);
  set(options.llm_options.window_bytes, block, "llm_window_bytes",
      [](const Field& bytes) { return std::max<std::size_t>(bytes.count(), 500); });
  if (!options.llm.url.empty() && block.optional("llm_claims", &Field::choice<LlmClaims>) != LlmClaims::doubtful)
    options.model = rules_only;
  if (const auto adapter = block.find("adapter"))
    options.adapter = adapter->text() == no_adapter ? no_adapter : read_path(*adapter);
  return options;
}

PolicyServer read_authorizer(const Field& field) {
  const Block block(field, {"type", "url", "token_env", "timeout_ms"});
  PolicyServer server{.protocol = block.require("type").choice<PolicyProtocol>(), .url = block.require("url").text()};
  if (!is_url(server.url)) block.require("url").fail("it should start with http:// or https://");
  set(server.timeout, block, "timeout_ms", io::read_milliseconds);
  set(server.bearer_token, block, "token_env", io::read_secret);
  return server;
}

CorpusOptions read_corpus(const Field& field) {
  if (field.node().is_scalar()) return {{read_location(field)}};
  const Block block(field, {"index", "name", "tokenizer", "token_env", "timeout_ms", "concurrency"});
  CorpusOptions options{io::read_endpoint(block, "index", "name")};
  if (options.index.url.empty()) field.fail("`index` is missing");
  set(options.tokenizer, block, "tokenizer", read_location);
  set(options.concurrency, block, "concurrency", read_positive);
  return options;
}

enum class Preset : std::uint8_t { scaled, paper };
constexpr auto names_of(Preset /*unused*/) { return std::to_array<std::string_view>({"scaled", "paper"}); }

TriggerOptions read_trigger(const Field& field) {
  const Block block(
      field, {"preset", "tau_entity", "tau_head", "tau_cooc", "window", "extractor", "extractor_prompt", "years"});
  TriggerOptions options{.extractor_prompt = block.text("extractor_prompt")};
  if (block.optional("preset", &Field::choice<Preset>) == Preset::paper) options.settings = TriggerSettings::paper();
  set(options.settings.tau_entity, block, "tau_entity", &Field::count);
  set(options.settings.tau_head, block, "tau_head", &Field::count);
  set(options.settings.tau_cooc, block, "tau_cooc", read_positive);
  set(options.pairs_years, block, "years", &Field::flag);
  set(options.settings.window, block, "window", read_positive);
  set(options.extractor, block, "extractor", [](const Field& extractor) {
    return extractor.node().is_scalar() ? Endpoint{read_location(extractor)} : io::read_model_endpoint(extractor);
  });
  return options;
}

Endpoint read_retriever(const Field& field) {
  if (field.node().is_scalar()) return {read_location(field)};
  return io::read_endpoint({field, {"url", "index", "token_env", "timeout_ms"}}, "url", "index");
}

LoopSettings read_loop(const Field& field) {
  const Block block(field, {"mode", "top_k", "max_rounds", "max_tokens", "temperature", "system_prompt"});
  LoopSettings loop;
  set(loop.mode, block, "mode", &Field::choice<RetrievalMode>);
  set(loop.top_k, block, "top_k", [](const Field& top) { return std::min(read_positive(top), at_most(top, 1000)); });
  set(loop.max_rounds, block, "max_rounds", &Field::count);
  set(loop.max_tokens, block, "max_tokens", read_positive);
  set(loop.temperature, block, "temperature", &Field::number);
  set(loop.system_prompt, block, "system_prompt", &Field::text);
  return loop;
}

ServerOptions read_server(const Field& field) {
  const Block block(field, {"host", "port", "token_env", "view", "queue", "max_body_bytes"});
  ServerOptions server;
  set(server.host, block, "host", &Field::text);
  set(server.port, block, "port", [](const Field& port) { return static_cast<int>(at_most(port, 65535)); });
  set(server.token, block, "token_env", io::read_secret);
  set(server.view, block, "view", &Field::choice<View>);
  set(server.queue, block, "queue", [](const Field& queue) { return at_most(queue, 4096); });
  set(server.max_body_bytes, block, "max_body_bytes", read_positive);
  return server;
}

CompareLimits read_limits(const Field& field) {
  const Block block(field, {"alpha", "min_drop", "max_drop", "max_lost", "max_moved", "slices"});
  CompareLimits limits;
  set(limits.alpha, block, "alpha", read_share);
  set(limits.min_drop, block, "min_drop", read_share);
  set(limits.max_drop, block, "max_drop", read_share);
  set(limits.max_lost, block, "max_lost", &Field::count);
  set(limits.max_moved, block, "max_moved", read_share);
  set(limits.slice_fields, block, "slices", &Field::texts);
  return limits;
}

Config read_config(const io::Node& document, const std::string& file) {
  const Block block(Field(document, file, ""),
                    {"judge", "pack", "task_knowledge_requirement", "obligations", "access_policy", "authorizer",
                     "require_gates", "deadline_ms", "receipts", "keep_receipts_days", "corpus", "trigger", "generator",
                     "retriever", "answer", "server", "compare"});
  Config config;
  set(config.judge, block, "judge", read_judge);
  set(config.authorizer, block, "authorizer", read_authorizer);
  set(config.receipts, block, "receipts", read_path);
  set(config.keep_receipts_days, block, "keep_receipts_days", [](const Field& days) { return at_most(days, 100'000); });
  set(config.corpus, block, "corpus", read_corpus);
  set(config.trigger, block, "trigger", read_trigger);
  set(config.generator, block, "generator", io::read_model_endpoint);
  set(config.retriever, block, "retriever", read_retriever);
  set(config.loop, block, "answer", read_loop);
  set(config.server, block, "server", read_server);
  set(config.compare, block, "compare", read_limits);
  io::SharedBlocks shared(true);
  Settings& settings = config.settings;
  if (const auto field = block.find("pack")) settings.pack = shared.pack(*field);
  if (const auto field = block.find("task_knowledge_requirement")) settings.policy = shared.policy(*field);
  if (const auto field = block.find("obligations")) settings.obligations = shared.obligations(*field);
  if (const auto field = block.find("access_policy")) settings.access = shared.access_policy(*field);
  settings.require_gates = block.list("require_gates", &Field::choice<Gate>);
  settings.deadline = block.optional("deadline_ms", io::read_milliseconds);
  return config;
}

}  // namespace

Result<Config> load_config(const std::filesystem::path& path) {
  return guarded([&] { return read_config(io::read_document(path), path.string()); });
}

Result<Config> parse_config(std::string_view text) {
  return guarded([&] {
    std::stringbuf input{std::string(text)};
    const std::string name = "configuration";
    return read_config(io::read_document(input, name, false), name);
  });
}

}  // namespace evigate
