#include <fmt/core.h>

#include <csignal>

#include "cli/session.hpp"
#include "evigate/core/environment.hpp"
#include "evigate/evigate.hpp"
#include "evigate/server/server.hpp"

namespace evigate::cli {
namespace {

Result<ServerOptions> server_options(const Options& options, const Config& config) {
  ServerOptions server = config.server;
  server.host = options.serve.host.value_or(server.host);
  server.port = options.serve.port.value_or(server.port);
  server.queue = options.serve.queue.value_or(server.queue);
  server.view = from_name<View>(options.view).value_or(server.view);
  server.threads = config.judge.threads;
  if (server.token.empty()) server.token = environment("EVIGATE_TOKEN").value_or("");
  for (const std::string& given : options.serve.indexes) {
    const std::size_t equals = given.find('=');
    if (equals == 0 || equals == std::string::npos)
      return Error{ErrorCode::bad_input, "give it as NAME=DIR", "--index " + given};
    IndexOptions& index = server.indexes[given.substr(0, equals)];
    for (auto& folder : index_folders(given.substr(equals + 1))) index.folders.push_back(std::move(folder));
    index.tokenizer = options.index.tokenizer;
  }
  return server;
}

}  // namespace

void serve(const Options& options, Session& session) {
  // Blocked before any thread starts, so that only this one hears them.
  sigset_t stops{};
  sigemptyset(&stops);
  sigaddset(&stops, SIGTERM);
  sigaddset(&stops, SIGINT);
  const auto settings = must(server_options(options, session.config()));
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
  std::signal(SIGPIPE, SIG_IGN);  // NOLINT(cert-err33-c): it cannot fail for this signal
  const auto pipeline = must(make_pipeline(session.config()));
  // A server for counts should not wait for a model that it may never need.
  if (settings.indexes.empty() || !options.judge.empty()) {
    must(pipeline.ports().judge->get_ready());
  }
  const Server server = must(Server::start(pipeline, settings));
  const bool is_ipv6 = settings.host.find(':') != std::string::npos;
  session.progress().say(
      fmt::format("listening on http://{}:{}", is_ipv6 ? "[" + settings.host + "]" : settings.host, server.port()));
  int signal = 0;
  sigwait(&stops, &signal);
}

}  // namespace evigate::cli
