#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>

#include "evigate/ports/generator.hpp"
#include "http/service.hpp"

namespace evigate::http {

/// Reads a chat completion as it arrives: server-sent events, or one JSON object.
class ChatReply {
 public:
  ChatReply(const Service& service, std::function<bool(std::string_view)> on_text)
      : service_(service), on_text_(std::move(on_text)) {}

  /// False once no more is wanted. It does not throw, since libcurl calls it.
  bool take(std::string_view bytes) noexcept;
  /// We ended the transfer ourselves.
  [[nodiscard]] bool has_ended() const { return was_stopped_ || failure_; }
  Generation finish();

 private:
  void read_lines();
  void read_event(const nlohmann::json& event);

  const Service& service_;
  std::function<bool(std::string_view)> on_text_;
  std::string held_;
  std::size_t received_ = 0;
  Generation generation_;
  std::exception_ptr failure_;
  bool is_stream_ = false;
  bool is_complete_ = false;
  bool was_stopped_ = false;
};

}  // namespace evigate::http
