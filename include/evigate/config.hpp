#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "evigate/core/result.hpp"
#include "evigate/entities/extractors.hpp"
#include "evigate/eval/compare.hpp"
#include "evigate/http/authorizers.hpp"
#include "evigate/http/endpoint.hpp"
#include "evigate/judge/cascade.hpp"
#include "evigate/server/server.hpp"
#include "evigate/settings.hpp"
#include "evigate/trigger/loop.hpp"

namespace evigate {

/// Where counts come from.
struct CorpusOptions {
  /// `url` is a count service's, or else a folder, or several with commas between. Empty: nowhere.
  Endpoint index{};
  std::string tokenizer{};  ///< Only for a token index that Infini-gram built.
  std::size_t concurrency = 4;
};

struct TriggerOptions {
  TriggerSettings settings{};
  /// `url` is a language model's, or else a BERT tagger's id or folder, or `rules`.
  Endpoint extractor{std::string(default_entity_model)};
  std::string extractor_prompt{};
  bool pairs_years = false;
};

/// All that `evigate.yaml` can say.
struct Config {
  Settings settings{};
  JudgeOptions judge{};
  std::optional<PolicyServer> authorizer{};
  std::filesystem::path receipts{};  ///< A folder. Empty: no receipts.
  std::optional<std::size_t> keep_receipts_days{};
  CorpusOptions corpus{};
  TriggerOptions trigger{};
  Endpoint generator{};
  Endpoint retriever{};  ///< `url` is a search service's, or else a passage file or a corpus.
  LoopSettings loop{};
  ServerOptions server{};
  CompareLimits compare{};
};

/// Paths in the file count from its own folder. Link `evigate::io`.
Result<Config> load_config(const std::filesystem::path& path);

/// The same, from JSON or YAML text. Paths count from the working folder.
Result<Config> parse_config(std::string_view text);

}  // namespace evigate
