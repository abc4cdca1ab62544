#include "text/replies.hpp"

#include <nlohmann/json.hpp>

#include "text/lexicon.hpp"

namespace evigate::text {
namespace {

const Pattern& reasoning_end() {
  static const Pattern closer(R"(</(?:think|thinking|reasoning)>)");
  return closer;
}

/// Where the brackets that open at `start` close, or 0.
std::size_t end_of_value(std::string_view text, std::size_t start) {
  constexpr std::size_t max_depth = 16;
  std::size_t depth = 0;
  bool is_quoted = false;
  for (std::size_t at = start; at < text.size() && depth <= max_depth; ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') is_quoted = !is_quoted;
    if (!is_quoted && (c == '[' || c == '{')) ++depth;
    if (!is_quoted && (c == ']' || c == '}') && --depth == 0) return at + 1;
  }
  return 0;
}

}  // namespace

std::optional<std::size_t> after_reasoning(std::string_view reply) {
  static const Pattern opener(R"(^\s*<(?:think|thinking|reasoning)>)");
  if (!opener.matches(reply)) return 0;
  const auto end = reasoning_end().find(reply);
  return end ? std::optional(end->end) : std::nullopt;
}

std::vector<nlohmann::json> json_in_reply(std::string_view reply) {
  constexpr std::size_t most_false_starts = 256;
  std::vector<nlohmann::json> values;
  std::size_t false_starts = 0;
  std::size_t prose = after_reasoning(reply).value_or(reply.size());
  for (std::size_t at = prose;
       false_starts < most_false_starts && (at = reply.find_first_of("[{", at)) != std::string_view::npos;) {
    // Some templates open the reasoning block in the prompt, so that only its end is in the reply.
    if (reasoning_end().matches(Span{prose, at}.of(reply))) values.clear();
    const std::size_t end = end_of_value(reply, at);
    auto value = nlohmann::json::parse(reply.substr(at, end == 0 ? 0 : end - at), nullptr, false);
    prose = at = value.is_discarded() ? at + 1 : end;
    if (value.is_discarded()) ++false_starts;
    if (!value.is_discarded()) values.push_back(std::move(value));
  }
  if (false_starts == most_false_starts || reasoning_end().matches(reply.substr(prose))) values.clear();
  return values;
}

}  // namespace evigate::text
