#include "evigate/http/chat.hpp"

#include <re2/re2.h>

#include <mutex>

#include "evigate/core/names.hpp"
#include "http/chat_reply.hpp"
#include "http/service.hpp"
#include "system/failure.hpp"
#include "system/memo.hpp"

namespace evigate {
namespace {

using Json = nlohmann::json;

/// What a server may refuse and we can do without.
constexpr auto optional_fields = std::to_array<std::string_view>(
    {"temperature", "logprobs", "logit_bias", "response_format", "stream_options", "seed", "max_tokens"});

std::string base_of(std::string url) {
  static const RE2 ending(R"((?:/chat/completions)?/*$)");
  url.resize(std::min(url.find('?'), url.size()));
  RE2::Replace(&url, ending, "");
  return url.find('/', url.find("://") + 3) == std::string::npos ? url + "/v1" : url;
}

/// "qwen" from "Qwen/Qwen2.5-7B-Instruct", and "llama" from "Meta-Llama-3".
std::string family_of(const std::string& model) {
  static const RE2 first_word(R"((?:.*/)?(?:meta-|google-|microsoft-)?([a-z]{3,}))");
  std::string family;
  RE2::PartialMatch(ascii_lower(model), first_word, &family);
  return family;
}

class Chat final : public Generator {
 public:
  explicit Chat(Endpoint endpoint)
      : base_(base_of(endpoint.url)),
        parameters_(endpoint.url.substr(std::min(endpoint.url.find('?'), endpoint.url.size()))),
        service_(std::move(endpoint), "the language model") {}

  [[nodiscard]] Identity identity() const override {
    // A server often names its model by a path.
    std::string name = model(Deadline::after(std::chrono::seconds(1)));
    if (name.find_first_of("/.~") == 0) name.erase(0, name.rfind('/') + 1);
    return {.name = name.empty() ? "unnamed model" : name,
            .revision = "",
            .configuration = base_,
            .family = family_of(name)};
  }

  [[nodiscard]] Result<Generation> generate(const GenerationRequest& request) const override {
    return guarded([&] {
      try {
        return complete(request);
      } catch (const Json::exception&) {
        service_.fail("did not answer with a chat completion", "check that the URL is OpenAI-compatible");
      }
    });
  }

  /// llama.cpp's and vLLM's `/tokenize`.
  [[nodiscard]] std::optional<std::vector<std::int64_t>> tokenize(std::string_view text,
                                                                  Deadline deadline) const override {
    const auto ids = guarded([&] {
      const Json body = {
          {"model", model(deadline)}, {"content", text}, {"prompt", text}, {"add_special_tokens", false}};
      const std::string root = base_.substr(0, base_.ends_with("/v1") ? base_.size() - 3 : base_.size());
      return service_.read(service_.send({.url = root + "/tokenize", .json = http::body_of(body)}, deadline))
          .at("tokens")
          .get<std::vector<std::int64_t>>();
    });
    return ids ? std::optional(*ids) : std::nullopt;
  }

 private:
  /// Empty if none was given and the server does not list exactly one.
  [[nodiscard]] std::string model(Deadline deadline) const {
    if (!service_.endpoint().name.empty()) return service_.endpoint().name;
    const auto found = guarded([&] {
      return model_.get([&] {
        const auto brief = std::min(deadline, Deadline::after(deadline.left(std::chrono::seconds(20)) / 4));
        const auto reply = http::Client().send(
            {.url = base_ + "/models" + parameters_,
             .bearer_token = service_.endpoint().bearer_token,
             .timeout = std::max(brief.left(std::chrono::seconds(5)), std::chrono::milliseconds(1))});
        const Json listed = http::parse_untrusted(must(reply).body);
        const bool has_one = listed.contains("/data/0/id"_json_pointer) && listed["data"].size() == 1;
        return has_one ? listed["data"][0]["id"].get<std::string>() : "";
      });
    });
    return found ? *found : "";
  }

  [[nodiscard]] Json body_of(const GenerationRequest& request) const {
    Json body = {{"max_tokens", request.max_tokens}};
    for (const Message& message : request.messages)
      body["messages"].push_back({{"role", message.role}, {"content", message.content}});
    if (const std::string name = model(request.deadline); !name.empty()) body["model"] = name;
    if (request.temperature) body["temperature"] = *request.temperature;
    if (request.seed) body["seed"] = *request.seed;
    for (const auto& [id, bias] : request.logit_bias) body["logit_bias"][std::to_string(id)] = bias;
    if (request.top_logprobs > 0) body.update({{"logprobs", true}, {"top_logprobs", request.top_logprobs}});
    if (request.on_text) body.update({{"stream", true}, {"stream_options", {{"include_usage", true}}}});
    if (!request.json_schema.empty()) {
      body["response_format"] = {
          {"type", "json_schema"},
          {"json_schema", {{"name", "reply"}, {"strict", true}, {"schema", Json::parse(request.json_schema)}}}};
    }
    return body;
  }

  static bool leave_out(Json& body, const std::string& field) {
    if (!body.contains(field)) return false;
    if (field == "max_tokens") body["max_completion_tokens"] = body[field];
    if (field == "logprobs") body.erase("top_logprobs");
    body.erase(field);
    return true;
  }

  /// The field that a refusal names. If it names none, the likeliest that is left.
  static std::optional<std::string> field_to_blame(const Json& body, const std::string& complaint) {
    for (const std::string_view field : optional_fields) {
      const std::string_view sign = field == "max_tokens" ? "max_completion_tokens" : field;
      if (body.contains(field) && complaint.find(sign) != std::string::npos) return std::string(field);
    }
    for (const char* field : {"response_format", "stream_options", "temperature"}) {
      if (body.contains(field)) return field;
    }
    return std::nullopt;
  }

  [[nodiscard]] Generation complete(const GenerationRequest& request) const {
    const Deadline deadline = Deadline::after(request.deadline.left(service_.endpoint().timeout));
    Json body = body_of(request);
    std::vector<std::string> refused;
    {
      const std::scoped_lock lock(mutex_);
      std::ranges::copy_if(refused_, std::back_inserter(refused),
                           [&](const std::string& field) { return leave_out(body, field); });
    }
    for (;;) {
      http::ChatReply reply(service_, request.on_text);
      auto response = guarded([&] {
        const auto sink = [&](std::string_view bytes, std::uint64_t /*total*/) { return reply.take(bytes); };
        return service_.send(
            {.url = base_ + "/chat/completions" + parameters_, .json = http::body_of(body), .sink = sink}, deadline);
      });
      if (!reply.has_ended() && must(response).status != 200) {
        const auto field =
            response->status == 400 || response->status == 422 ? field_to_blame(body, response->body) : std::nullopt;
        if (!field) std::ignore = service_.read(*response);
        leave_out(body, refused.emplace_back(field.value_or("")));
        continue;
      }
      Generation generation = reply.finish();
      // Only a request that then went through shows that these were the cause.
      const std::scoped_lock lock(mutex_);
      std::ranges::copy_if(refused, std::back_inserter(refused_),
                           [&](const std::string& field) { return !contains(refused_, field); });
      generation.refused_options = std::move(refused);
      return generation;
    }
  }

  std::string base_;
  std::string parameters_;
  http::Service service_;
  system::Lazy<std::string> model_;
  mutable std::mutex mutex_;
  mutable std::vector<std::string> refused_;
};

}  // namespace

std::shared_ptr<const Generator> make_generator(Endpoint endpoint) {
  return std::make_shared<Chat>(std::move(endpoint));
}

}  // namespace evigate
