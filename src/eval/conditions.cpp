#include "eval/conditions.hpp"

#include <fmt/core.h>

#include <random>

#include "system/failure.hpp"
#include "text/replies.hpp"

namespace evigate::eval {
namespace {

constexpr const char* plain_prompt = "Answer the question briefly.";
constexpr const char* evidence_prompt =
    "Answer the question briefly. First find the sentences in the passages that bear on it, and then answer from those "
    "alone, "
    "citing each passage by its id in square brackets. If they do not hold the answer, say so.";

GenerationRequest request_for(const Attempt& attempt, const std::string& system, std::string user) {
  return {.messages = {{"system", system}, {"user", std::move(user)}},
          .max_tokens = attempt.plan.max_tokens,
          .temperature = attempt.plan.temperature,
          .seed = attempt.seed};
}

std::string with_passages(const Attempt& attempt) {
  return render_question(attempt.subject.question, attempt.subject.contexts);
}
std::string from_memory(const Attempt& attempt) { return render_question(attempt.subject.question, {}); }

Written write(const Attempt& attempt, const std::string& system, std::string user) {
  const std::string text = must(attempt.generator.generate(request_for(attempt, system, std::move(user)))).text;
  return {std::string(trimmed(std::string_view(text).substr(text::after_reasoning(text).value_or(0)))), system};
}

/// The model's next-token choices after `so_far`.
Generation next_token(const Attempt& attempt, const std::string& user, const std::string& so_far) {
  GenerationRequest request = request_for(attempt, plain_prompt, user);
  if (!so_far.empty()) request.messages.push_back({"assistant", so_far});
  request.max_tokens = 1;
  request.top_logprobs = 20;
  request.temperature = 0;
  return must(attempt.generator.generate(request));
}

/// Most servers close an assistant's message and open another, which shows as a few more tokens.
void require_continuation(const Attempt& attempt) {
  const Generation open = next_token(attempt, "Count to ten.", "");
  if (open.first_token_logprobs.empty()) throw Unsupported("the server gives no log-probabilities");
  const Generation begun = next_token(attempt, "Count to ten.", "One");
  if (open.prompt_tokens == 0 || begun.prompt_tokens > open.prompt_tokens + 2)
    throw Unsupported("the server does not go on from a part of an answer");
}

}  // namespace

Written write_plainly(const Attempt& attempt) { return write(attempt, plain_prompt, with_passages(attempt)); }

Written write_evidence_first(const Attempt& attempt) { return write(attempt, evidence_prompt, with_passages(attempt)); }

Written write_under_policy(const Attempt& attempt) {
  return write(attempt,
               fmt::format("{} The task's class is {}.\n{}", plain_prompt, name_of(attempt.policy.task_class),
                           render_prompt(attempt.policy)),
               with_passages(attempt));
}

Written write_with_boost(const Attempt& attempt) {
  GenerationRequest request = request_for(attempt, plain_prompt, with_passages(attempt));
  for (const Passage& passage : attempt.subject.contexts) {
    const auto ids = attempt.generator.tokenize(" " + passage.text, {});
    if (!ids) throw Unsupported("the server does not give its token ids");
    for (const std::int64_t id : *ids) request.logit_bias[id] = attempt.plan.boost;
  }
  const Generation generation = must(attempt.generator.generate(request));
  if (contains(generation.refused_options, "logit_bias")) throw Unsupported("the server refuses logit_bias");
  return {generation.text, plain_prompt};
}

/// Context-aware decoding (Shi et al., 2023), over the twenty likeliest tokens with the context.
Written write_with_contrast(const Attempt& attempt) {
  require_continuation(attempt);
  const ExperimentPlan& plan = attempt.plan;
  std::mt19937_64 random(attempt.seed);
  std::string answer;
  for (std::size_t step = 0; step < plan.max_tokens; ++step) {
    const auto with = next_token(attempt, with_passages(attempt), answer).first_token_logprobs;
    const auto without = next_token(attempt, from_memory(attempt), answer).first_token_logprobs;
    // A token outside the other list is at most as likely as the last in it.
    double floor = 0;
    for (const auto& [token, logprob] : without) floor = std::min(floor, logprob);
    std::string chosen;
    double best = -std::numeric_limits<double>::infinity();
    for (const auto& [token, logprob] : with) {
      const double score =
          ((1 + plan.contrast) * logprob) - (plan.contrast * (without.contains(token) ? without.at(token) : floor));
      // The greatest after Gumbel noise is a draw at that temperature.
      const double noisy = score + (plan.temperature * std::extreme_value_distribution<double>()(random));
      // Chat servers cannot be handed part of a character.
      if (noisy <= best || token.find("\uFFFD") != std::string::npos) continue;
      best = noisy;
      chosen = token;
    }
    if (chosen.empty() || (chosen.starts_with('<') && chosen.ends_with('>'))) break;
    answer += chosen;
  }
  return {answer, plain_prompt};
}

Written write_and_merge(const Attempt& attempt) {
  const std::string memory = write(attempt, plain_prompt, from_memory(attempt)).answer;
  const std::string evidence = write_evidence_first(attempt).answer;
  return write(attempt,
               "Merge the two drafts into one brief answer to the question, under these rules.\n" +
                   render_prompt(attempt.policy),
               fmt::format("{}\nDraft from memory: {}\nDraft from the passages: {}", with_passages(attempt),
                           quoted_text(memory), quoted_text(evidence)));
}

}  // namespace evigate::eval
