#include "evigate/evigate.hpp"
#include "evigate/http/counter.hpp"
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

Result<Pipeline> make_pipeline(const Config& config) {
  if (config.judge.model.find("://") != std::string::npos) {
    return Error{ErrorCode::bad_input, "a judge behind a URL is not supported", "",
                 "give `rules`, a Hugging Face id or a folder"};
  }
  std::optional<ReceiptOutput> receipts;
  if (!config.receipts.empty()) {
    auto key = users_hmac_key();
    if (!key) return key.error();
    auto sink = open_receipt_folder(config.receipts);
    if (!sink) return sink.error();
    receipts = ReceiptOutput{*std::move(key), *std::move(sink)};
  }
  return Pipeline({.judge = make_judge(config.judge),
                   .extractor = make_claim_extractor(),
                   .screen = make_instruction_screen(),
                   .classifier = make_task_classifier(),
                   .authorizer = config.authorizer ? make_authorizer(*config.authorizer) : nullptr},
                  config.settings, std::move(receipts));
}

}  // namespace evigate
