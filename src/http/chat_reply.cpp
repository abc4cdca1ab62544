#include "http/chat_reply.hpp"

#include "evigate/core/span.hpp"

namespace evigate::http {
namespace {

using Json = nlohmann::json;

constexpr std::size_t max_reply_bytes = std::size_t{64} << 20U;

const Json& member(const Json& object, const char* key) {
  static const Json none;
  return object.contains(key) ? object[key] : none;
}

/// Content is text, null, or a list of parts.
std::string text_of(const Json& content) {
  if (!content.is_array()) return content.is_null() ? "" : content.get<std::string>();
  std::string text;
  for (const Json& part : content) text += member(part, "type") == "text" ? part.at("text").get<std::string>() : "";
  return text;
}

}  // namespace

bool ChatReply::take(std::string_view bytes) noexcept try {
  received_ += bytes.size();
  if (received_ > max_reply_bytes) service_.fail("sent more than 64 MiB");
  held_ += bytes;
  const std::string_view start = trimmed(clipped(held_, 64));
  is_stream_ = is_stream_ || start.starts_with("data:") || start.starts_with("event:") || start.starts_with(':');
  if (is_stream_ && bytes.find('\n') != std::string_view::npos) read_lines();
  return !was_stopped_;
} catch (...) {
  failure_ = std::current_exception();
  return false;
}

void ChatReply::read_lines() {
  std::size_t start = 0;
  for (std::size_t end = 0; !was_stopped_ && (end = held_.find('\n', start)) != std::string::npos; start = end + 1) {
    const std::string_view line = Span{start, end}.of(held_);
    if (!line.starts_with("data:")) continue;
    const std::string_view data = trimmed(line.substr(5));
    is_complete_ = is_complete_ || data == "[DONE]";
    if (data != "[DONE]" && !data.empty()) read_event(service_.read({.status = 200, .body = std::string(data)}));
  }
  held_.erase(0, start);
}

void ChatReply::read_event(const Json& event) {
  if (const Json& choices = member(event, "choices"); !choices.empty() || !is_stream_) {
    const Json& choice = choices.at(0);
    if (member(choice, "finish_reason") == "content_filter") service_.fail("held back its reply, by a content filter");
    const Json& message = member(choice, is_stream_ ? "delta" : "message");
    const std::string text = text_of(member(message, "content")) + text_of(member(message, "refusal"));
    is_complete_ = is_complete_ || !is_stream_ || !member(choice, "finish_reason").is_null();
    generation_.hit_token_limit = generation_.hit_token_limit || member(choice, "finish_reason") == "length";
    if (const Json& tokens = member(member(choice, "logprobs"), "content");
        !tokens.empty() && generation_.text.empty()) {
      for (const Json& option : member(tokens.at(0), "top_logprobs")) {
        if (member(option, "logprob").is_number())
          generation_.first_token_logprobs.emplace(option.at("token"), option["logprob"]);
      }
    }
    generation_.text += text;
    // A stream that we stop never reports its usage. Each of its pieces is a token.
    if (is_stream_ && !text.empty()) ++generation_.tokens;
    was_stopped_ = on_text_ && !text.empty() && !on_text_(text);
  }
  if (const Json& usage = member(event, "usage"); member(usage, "completion_tokens").is_number()) {
    generation_.tokens = usage["completion_tokens"];
    generation_.prompt_tokens = usage.value("prompt_tokens", 0U);
  }
}

Generation ChatReply::finish() {
  if (failure_) std::rethrow_exception(failure_);
  if (is_stream_) {
    held_ += '\n';
    read_lines();
  } else {
    read_event(service_.read({.status = 200, .body = std::move(held_)}));
  }
  if (!is_complete_ && !was_stopped_) service_.fail("broke off in the middle of its reply");
  return std::move(generation_);
}

}  // namespace evigate::http
