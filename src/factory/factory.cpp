#include "evigate/evigate.hpp"
#include "evigate/http/chat.hpp"
#include "evigate/http/counter.hpp"
#include "evigate/retrieval/retrievers.hpp"
#include "evigate/store/receipts.hpp"
#include "evigate/text/claims.hpp"
#include "evigate/text/screen.hpp"

namespace evigate {

Result<std::shared_ptr<const CorpusCounter>> make_counter(const CorpusOptions& options) {
  if (options.index.url.empty())
    return Error{ErrorCode::bad_input, "there is no corpus to count in", "", "give --index a folder or URL"};
  if (is_url(options.index.url)) return make_remote_counter(options.index, options.concurrency);
  return open_index({index_folders(options.index.url), options.tokenizer});
}

Result<std::shared_ptr<const Trigger>> make_trigger(const Config& config) {
  auto counter = make_counter(config.corpus);
  if (!counter) return counter.error();
  const TriggerOptions& options = config.trigger;
  auto extractor =
      is_url(options.extractor.url)
          ? make_llm_extractor(make_generator(options.extractor), options.extractor_prompt)
          : make_entity_extractor({options.extractor.url, config.judge.threads, config.judge.hub, options.pairs_years});
  return std::make_shared<const Trigger>(std::move(extractor), *std::move(counter), options.settings);
}

Result<Answerer> make_answerer(const Config& config) {
  const RetrievalMode mode = config.loop.mode;
  const auto lacks = [](const char* what, const char* remedy) {
    return Error{ErrorCode::bad_input, fmt::format("there is no {}", what), "", remedy};
  };
  if (!is_url(config.generator.url))
    return lacks("generator", "give --generator the URL of an OpenAI-compatible server");
  if (mode != RetrievalMode::never && config.retriever.url.empty())
    return lacks("retriever", "give --retriever a corpus, a passage file or a URL");
  if (mode == RetrievalMode::quco && config.corpus.index.url.empty())
    return lacks("corpus to count in", "give --index, or another --mode");
  auto pipeline = make_pipeline(config);
  if (!pipeline) return pipeline.error();
  Result<std::shared_ptr<const Retriever>> retriever{nullptr};
  if (mode != RetrievalMode::never)
    retriever =
        is_url(config.retriever.url) ? make_search_retriever(config.retriever) : open_passages(config.retriever.url);
  if (!retriever) return retriever.error();
  return Answerer(*std::move(pipeline), make_generator(config.generator), make_entity_extractor({.model = "rules"}),
                  *std::move(retriever), config.loop);
}

Result<Pipeline> make_pipeline(const Config& config) {
  JudgeOptions options = config.judge;
  if (is_url(options.model)) options.use({options.model});
  if (options.model.find("://") != std::string::npos)
    return Error{ErrorCode::bad_input, "a judge's URL must start with http:// or https://"};
  auto judge = make_judge(options);
  if (!options.llm.url.empty())
    judge = make_llm_judge(std::move(judge), make_generator(options.llm), options.llm_options);
  // Loading the model must not count against the first case.
  if (const auto ready = config.settings.deadline ? judge->get_ready() : Done{}; !ready) return ready.error();
  std::optional<ReceiptOutput> receipts;
  if (!config.receipts.empty()) {
    auto key = users_hmac_key();
    if (!key) return key.error();
    auto sink = open_receipt_folder(config.receipts);
    if (!sink) return sink.error();
    receipts = ReceiptOutput{*std::move(key), *std::move(sink)};
  }
  auto trigger = config.corpus.index.url.empty() ? std::shared_ptr<const Trigger>() : make_trigger(config);
  if (!trigger) return trigger.error();
  return Pipeline({.judge = std::move(judge),
                   .extractor = make_claim_extractor(),
                   .screen = make_instruction_screen(),
                   .classifier = make_task_classifier(),
                   .authorizer = config.authorizer ? make_authorizer(*config.authorizer) : nullptr,
                   .trigger = *std::move(trigger)},
                  config.settings, std::move(receipts));
}

}  // namespace evigate
