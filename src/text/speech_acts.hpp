#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/ports/claim_extractor.hpp"

namespace evigate::text {

struct Clause {
  Span span;
  ClaimKind kind = ClaimKind::statement;
};

/// Parts a sentence into courtesy, refusal, disclosure and statement. What is not surely one of
/// the first three is a statement, and so gets checked.
std::vector<Clause> split_speech_acts(std::string_view sentence, std::span<const Passage> passages, bool after_refusal);

}  // namespace evigate::text
