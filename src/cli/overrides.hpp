#pragma once

#include "cli/options.hpp"
#include "evigate/config.hpp"

namespace evigate::cli {

/// What the command line says wins over the configuration.
void apply_options(const Options& options, Config& config);

}  // namespace evigate::cli
