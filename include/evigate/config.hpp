#pragma once

#include <filesystem>
#include <optional>

#include "evigate/core/result.hpp"
#include "evigate/http/authorizers.hpp"
#include "evigate/http/endpoint.hpp"
#include "evigate/judge/cascade.hpp"
#include "evigate/server/server.hpp"
#include "evigate/settings.hpp"

namespace evigate {

/// Where counts come from.
struct CorpusOptions {
  /// `url` is a count service's, or else a folder, or several with commas between. Empty: nowhere.
  Endpoint index{};
  std::string tokenizer{};  ///< Only for a token index that Infini-gram built.
  std::size_t concurrency = 4;
};

/// All that `evigate.yaml` can say.
struct Config {
  Settings settings{};
  JudgeOptions judge{};
  std::optional<PolicyServer> authorizer{};
  std::filesystem::path receipts{};  ///< A folder. Empty: no receipts.
  CorpusOptions corpus{};
  ServerOptions server{};
};

/// Paths in the file count from its own folder. Link `evigate::io`.
Result<Config> load_config(const std::filesystem::path& path);

}  // namespace evigate
