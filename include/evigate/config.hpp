#pragma once

#include <filesystem>
#include <optional>

#include "evigate/core/result.hpp"
#include "evigate/http/authorizers.hpp"
#include "evigate/judge/cascade.hpp"
#include "evigate/settings.hpp"

namespace evigate {

/// All that `evigate.yaml` can say.
struct Config {
  Settings settings{};
  JudgeOptions judge{};
  std::optional<PolicyServer> authorizer{};
  std::filesystem::path receipts{};  ///< A folder. Empty: no receipts.
};

/// Paths in the file count from its own folder. Link `evigate::io`.
Result<Config> load_config(const std::filesystem::path& path);

}  // namespace evigate
