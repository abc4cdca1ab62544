#include "evigate/server/server.hpp"

#include <arpa/inet.h>
#include <httplib.h>
#include <openssl/crypto.h>

#include <thread>

#include "embedded.hpp"
#include "evigate/core/threads.hpp"
#include "evigate/json_api.hpp"
#include "evigate/pipeline.hpp"
#include "server/admission.hpp"
#include "server/index_api.hpp"
#include "server/metrics.hpp"
#include "system/failure.hpp"

namespace evigate {
namespace {

using namespace std::chrono_literals;
using server::error_reply;
using server::Reply;

/// A connection holds a thread while it is open, so there are spares to say 429 and to answer probes.
constexpr std::size_t spare_connections = 192;
constexpr auto longest_count = 30s;

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (::inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24U == 127);
}

std::string host_name(const std::string& header) {
  if (header.starts_with('[')) return header.substr(1, header.find(']') - 1);
  return ascii_lower(header.substr(0, header.find(':')));
}

}  // namespace

class Server::Running {
 public:
  Running(const Pipeline& pipeline, ServerOptions options)
      : pipeline_(pipeline),
        options_(std::move(options)),
        indexes_(options_.indexes),
        checks_(thread_count(options_.threads), options_.queue),
        counts_(4 * thread_count(options_.threads), spare_connections) {
    if (options_.token.empty() && !is_loopback(options_.host)) {
      throw Failure({ErrorCode::bad_input, "off loopback the server needs a token", options_.host,
                     "set EVIGATE_TOKEN, and send it as a bearer token"});
    }
    add_routes();
    listen();
  }
  Running(const Running&) = delete;
  Running(Running&&) = delete;
  Running& operator=(const Running&) = delete;
  Running& operator=(Running&&) = delete;
  ~Running() { http_.stop(); }

  [[nodiscard]] int port() const { return options_.port; }

 private:
  void listen() {
    int socket = -1;
    // The default shares a port that is in use, and queues only five connections.
    http_.set_socket_options([&socket](int opened) {
      const int yes = 1;
      ::setsockopt(socket = opened, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    http_.new_task_queue = [this] { return new httplib::ThreadPool(checks_.capacity() + spare_connections); };
    http_.set_tcp_nodelay(true).set_keep_alive_max_count(1000).set_keep_alive_timeout(2);
    if (options_.port == 0) {
      options_.port = http_.bind_to_any_port(options_.host);
    } else if (!http_.bind_to_port(options_.host, options_.port)) {
      options_.port = -1;
    }
    if (options_.port < 0)
      throw Failure({ErrorCode::dependency, "cannot listen there", options_.host, "give --port a free port"});
    ::listen(socket, SOMAXCONN);
    listener_ = std::jthread([this] { http_.listen_after_bind(); });
    while (!http_.is_running()) std::this_thread::sleep_for(1ms);
  }

  /// With no token, a page in the user's browser must not reach us, by its own name or by ours.
  [[nodiscard]] std::optional<Reply> turn_away(const httplib::Request& request) const {
    if (options_.token.empty()) {
      const bool is_local = !request.has_header("Host") || is_loopback(host_name(request.get_header_value("Host")));
      if (is_local && !request.has_header("Origin")) return std::nullopt;
      return error_reply(403, "without a token, only programs that call a loopback address are served");
    }
    const std::string header = request.get_header_value("Authorization");
    const std::string given =
        sha256_hex(ascii_lower(header).starts_with("bearer ") ? trimmed(std::string_view(header).substr(7)) : "");
    if (CRYPTO_memcmp(given.data(), sha256_hex(options_.token).data(), given.size()) == 0) return std::nullopt;
    return error_reply(401, "send the token as `Authorization: Bearer TOKEN`");
  }

  void send(const std::string& route, const Reply& reply, httplib::Response& response) {
    response.status = reply.status;
    response.set_content(reply.body, reply.type);
    if (reply.status == 401) response.set_header("WWW-Authenticate", "Bearer");
    if (reply.status == 429) response.set_header("Retry-After", "1");
    metrics_.note_request(route, reply.status);
  }

  void get(const std::string& route, const std::function<Reply()>& answer) {
    http_.Get(route, [=, this](const httplib::Request& request, httplib::Response& response) {
      const auto refusal = route == "/health" ? std::nullopt : turn_away(request);
      send(route, refusal ? *refusal : answer(), response);
    });
  }

  /// Reads all of a body, so that the connection stays in step, but keeps none past the limit.
  static std::optional<Reply> read_body(const httplib::Request& request, const httplib::ContentReader& reader,
                                        std::size_t limit, std::string& body) {
    if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding"))
      return error_reply(400, "the request has no body");
    std::size_t seen = 0;
    const auto take = [&](const char* data, std::size_t size) {
      seen += size;
      if (seen <= limit) body.append(data, size);
      return seen <= limit + (std::size_t{64} << 20U);
    };
    const bool is_whole =
        request.is_multipart_form_data() ? reader([](const auto& /*part*/) { return true; }, take) : reader(take);
    if (seen > limit) return error_reply(413, fmt::format("the body is longer than {} bytes", limit));
    return is_whole ? std::nullopt : std::optional(error_reply(400, "the body could not be read"));
  }

  using Clock = std::chrono::steady_clock;
  using Answer = std::function<Reply(std::string_view, Deadline)>;

  static Reply admit(server::Admission& admission, const Answer& answer, std::string_view body, Deadline deadline) {
    Reply reply = error_reply(429, "the queue is full");
    admission.run([&] {
      auto answered = guarded([&] { return answer(body, deadline); });
      reply = answered ? *std::move(answered) : error_reply(500, "the request could not be answered");
    });
    return reply;
  }

  void post(const std::string& route, const std::function<Reply(std::string_view)>& answer) {
    http_.Post(route, [=, this](const httplib::Request& request, httplib::Response& response,
                                const httplib::ContentReader& reader) {
      const auto refusal = turn_away(request);
      std::string body;
      const auto fault = read_body(request, reader, refusal ? 0 : options_.max_body_bytes, body);
      send(route, refusal || fault ? refusal.value_or(fault.value_or(Reply{})) : answer(body), response);
    });
  }

  Reply check(std::string_view body) {
    const auto arrived = Clock::now();
    const auto answer = [&](std::string_view json, Deadline deadline) {
      JsonResult checked =
          check_json(pipeline_, json, {.view = options_.view, .is_trusted = false, .deadline = deadline});
      metrics_.note_check(checked.outcome, std::chrono::duration<double>(Clock::now() - arrived).count());
      return Reply{checked.is_unreadable ? 400 : 200, std::move(checked.text) + '\n'};
    };
    return admit(checks_, answer, body, pipeline_.deadline());
  }

  void add_routes() {
    get("/health", [] { return Reply{.body = R"({"status":"ok"})"}; });
    get("/metrics",
        [this] { return Reply{200, metrics_.text(checks_.held()), "text/plain; version=0.0.4; charset=utf-8"}; });
    get("/openapi.json", [] { return Reply{.body = std::string(embedded::openapi())}; });
    for (const auto& [name, schema] : {std::pair{"case", embedded::case_schema()},
                                       {"config", embedded::config_schema()},
                                       {"result", embedded::result_schema()}}) {
      get(fmt::format("/schemas/{}.json", name), [text = schema] { return Reply{.body = std::string(text)}; });
    }
    get("/", [this] { return indexes_.list(); });
    post("/v1/check", [this](std::string_view body) { return check(body); });
    for (const auto& [route, method] :
         {std::pair{"/", &server::IndexApi::query}, std::pair{"/v1/count", &server::IndexApi::count}}) {
      post(route, [this, answer = Answer(std::bind_front(method, &indexes_))](std::string_view body) {
        return admit(counts_, answer, body, Deadline::after(longest_count));
      });
    }
    // The library would read any other request's body into memory, however long.
    const auto no_route = [this](const httplib::Request& request, httplib::Response& response,
                                 const httplib::ContentReader& reader) {
      std::string unread;
      read_body(request, reader, 0, unread);
      send("other", error_reply(404, "there is no such route: see /openapi.json"), response);
    };
    http_.Post(".*", no_route).Put(".*", no_route).Patch(".*", no_route).Delete(".*", no_route);
  }

  const Pipeline& pipeline_;
  ServerOptions options_;
  server::IndexApi indexes_;
  server::Admission checks_;
  server::Admission counts_;
  server::Metrics metrics_;
  httplib::Server http_;
  std::jthread listener_;  ///< Last, so that it ends before what it uses.
};

Result<Server> Server::start(const Pipeline& pipeline, ServerOptions options) {
  return guarded([&] {
    Server server;
    server.running_ = std::make_shared<Running>(pipeline, std::move(options));
    return server;
  });
}

int Server::port() const { return running_->port(); }

}  // namespace evigate
