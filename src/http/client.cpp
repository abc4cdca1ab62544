#include "http/client.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <mutex>

#include "evigate/core/environment.hpp"

namespace evigate::http {
namespace {

using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

constexpr std::size_t max_body_bytes = std::size_t{16} << 20U;

struct Transfer {
  CURL* handle;
  const Request* request;
  Response response{};
};

std::size_t on_data(const char* data, std::size_t /*one*/, std::size_t size, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  curl_easy_getinfo(transfer.handle, CURLINFO_RESPONSE_CODE, &transfer.response.status);
  if (transfer.request->sink && transfer.response.status == 200) {
    curl_off_t total = 0;
    curl_easy_getinfo(transfer.handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
    return transfer.request->sink({data, size}, total < 0 ? 0 : static_cast<std::uint64_t>(total)) ? size : 0;
  }
  transfer.response.body.append(data, size);
  return transfer.response.body.size() <= max_body_bytes ? size : 0;
}

std::string first_header(CURL* handle, const std::string& name) {
  for (int hop = 0;; ++hop) {
    curl_header* header = nullptr;
    const CURLHcode code = curl_easy_header(handle, name.c_str(), 0, CURLH_HEADER, hop, &header);
    if (code == CURLHE_OK) return header->value;
    if (code != CURLHE_MISSING) return "";
  }
}

void configure(CURL* handle, const Request& request) {
  curl_easy_setopt(handle, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "evigate/" EVIGATE_VERSION);
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, request.follow_redirects ? 1L : 0L);
  curl_easy_setopt(handle, CURLOPT_NOBODY, request.wants_body ? 0L : 1L);
  curl_easy_setopt(handle, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, 30L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, 300L);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_data);
  if (const auto bundle = environment("SSL_CERT_FILE")) curl_easy_setopt(handle, CURLOPT_CAINFO, bundle->c_str());
  if (!request.bearer_token.empty()) {
    curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, request.bearer_token.c_str());
  }
  if (request.json) {
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.json->size()));
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.json->data());
  }
}

}  // namespace

struct Client::Pool {
  std::mutex mutex;
  std::vector<Handle> idle;

  Handle take() {
    const std::scoped_lock lock(mutex);
    if (idle.empty()) return {curl_easy_init(), &curl_easy_cleanup};
    Handle handle = std::move(idle.back());
    idle.pop_back();
    return handle;
  }

  void give_back(Handle handle) {
    curl_easy_reset(handle.get());
    const std::scoped_lock lock(mutex);
    idle.push_back(std::move(handle));
  }
};

Client::Client() : pool_(std::make_shared<Pool>()) {}

Result<Response> Client::send(const Request& request) const {
  Handle handle = pool_->take();
  if (!handle) return Error{ErrorCode::dependency, "libcurl could not start"};
  configure(handle.get(), request);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      request.json ? curl_slist_append(nullptr, "Content-Type: application/json") : nullptr, &curl_slist_free_all);
  curl_easy_setopt(handle.get(), CURLOPT_HTTPHEADER, headers.get());
  Transfer transfer{handle.get(), &request};
  curl_easy_setopt(handle.get(), CURLOPT_WRITEDATA, &transfer);
  if (const CURLcode code = curl_easy_perform(handle.get()); code != CURLE_OK) {
    return Error{ErrorCode::dependency, curl_easy_strerror(code)};
  }
  curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &transfer.response.status);
  curl_off_t wait = 0;
  curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &wait);
  transfer.response.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(wait, 0, 86'400));
  for (const std::string& name : request.wanted_headers) {
    transfer.response.headers.push_back(first_header(handle.get(), name));
  }
  pool_->give_back(std::move(handle));
  return std::move(transfer.response);
}

}  // namespace evigate::http
