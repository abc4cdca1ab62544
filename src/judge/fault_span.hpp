#pragma once

#include <optional>

#include "judge/adapter.hpp"
#include "judge/evidence.hpp"
#include "judge/probe.hpp"

namespace evigate::judge {

/// The stretch of a failed statement that the model blames, in whole words.
std::optional<Span> fault_span(const Query& query, const Probe& probe, const Score& score);

}  // namespace evigate::judge
