#include "cli/overrides.hpp"

#include "evigate/core/environment.hpp"

namespace evigate::cli {
namespace {

void set_if_given(std::string& value, const std::string& given) {
  if (!given.empty()) value = given;
}

/// A token that was configured for one service never goes to another.
void redirect(Endpoint& endpoint, const std::string& url, const std::string& name, const char* token_variable) {
  if (!url.empty() && url != endpoint.url) endpoint = {url};
  set_if_given(endpoint.name, name);
  if (endpoint.bearer_token.empty()) endpoint.bearer_token = environment(token_variable).value_or("");
}

}  // namespace

void apply_options(const Options& options, Config& config) {
  JudgeOptions& judge = config.judge;
  set_if_given(judge.model, options.judge);
  if (is_url(judge.model)) judge.use(judge.model == judge.llm.url ? judge.llm : Endpoint{judge.model});
  if (!options.judge.empty() && !is_url(options.judge)) judge.llm = {};
  redirect(judge.llm, "", options.judge_model, "EVIGATE_JUDGE_TOKEN");
  if (!options.judge_cache.empty()) judge.llm_options.cache = options.judge_cache;
  if (!options.profile.empty()) judge.threshold.reset();
  judge.profile = from_name<Profile>(options.profile).value_or(judge.profile);
  judge.threads = options.threads.value_or(judge.threads);
  if (!options.receipts.empty()) config.receipts = options.receipts;
  redirect(config.corpus.index, options.index.location, options.index.name, "EVIGATE_INDEX_TOKEN");
  set_if_given(config.corpus.tokenizer, options.index.tokenizer);
  const Options::Loop& loop = options.loop;
  if (!loop.preset.empty())
    config.trigger.settings = loop.preset == "paper" ? TriggerSettings::paper() : TriggerSettings{};
  redirect(config.trigger.extractor, loop.extractor, "", "EVIGATE_EXTRACTOR_TOKEN");
  redirect(config.generator, loop.generator, loop.model, "EVIGATE_GENERATOR_TOKEN");
  redirect(config.retriever, loop.retriever, "", "EVIGATE_RETRIEVER_TOKEN");
  CompareLimits& limits = config.compare;
  limits.alpha = options.limits.alpha.value_or(limits.alpha);
  limits.min_drop = options.limits.min_drop.value_or(limits.min_drop);
  limits.max_drop = options.limits.max_drop.value_or(limits.max_drop);
  limits.max_moved = options.limits.max_moved.value_or(limits.max_moved);
  limits.max_lost = options.limits.max_lost.value_or(limits.max_lost);
  if (!options.slices.empty()) limits.slice_fields = options.slices;
  config.loop.mode = from_name<RetrievalMode>(loop.mode).value_or(config.loop.mode);
}

}  // namespace evigate::cli
