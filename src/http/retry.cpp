#include "http/retry.hpp"

#include <algorithm>
#include <random>
#include <thread>

namespace evigate::http {

using namespace std::chrono_literals;

Result<Response> send_patiently(const Client& client, Request request, Patience patience, Deadline deadline) {
  const Deadline until = Deadline::after(deadline.left(patience.timeout));
  bool has_streamed = false;
  if (request.sink) {
    request.sink = [&has_streamed, sink = std::move(request.sink)](std::string_view bytes, std::uint64_t total) {
      has_streamed = true;
      return sink(bytes, total);
    };
  }
  std::chrono::milliseconds pause = 100ms;
  for (std::size_t attempt = 1;; ++attempt, pause *= 3) {
    request.timeout = until.left(patience.timeout);
    if (request.timeout <= 0ms) return Error{ErrorCode::dependency, "no answer came before the deadline"};
    auto response = client.send(request);
    const bool may_pass = !response || response->status == 408 || response->status == 429 || response->status >= 500 ||
                          (response->status == 403 && patience.retries_forbidden);
    if (!may_pass || has_streamed || attempt >= patience.attempts) return response;
    // Jitter keeps callers that failed together from coming back together.
    const std::chrono::milliseconds wait = std::max<std::chrono::milliseconds>(
        pause + (pause * (std::random_device()() % 50) / 100), response ? response->retry_after : 0s);
    if (wait >= until.left(patience.timeout)) return response;
    std::this_thread::sleep_for(wait);
  }
}

std::string origin_of(std::string_view url) {
  const std::size_t scheme = std::min(url.find("://"), url.size());
  std::string_view host = url.substr(std::min(scheme + 3, url.size()));
  host = host.substr(0, host.find_first_of("/?#"));
  return std::string(url.substr(0, scheme)) + "://" + std::string(host.substr(host.rfind('@') + 1));
}

}  // namespace evigate::http
