#pragma once

#include <memory>

#include "evigate/ports/claim_extractor.hpp"

namespace evigate {

/// Splits English and Korean answers into sentences and clauses. It reads Markdown, citation
/// markers, courtesy and refusals, and skips a leading `<think>` block. Link `evigate::text`.
std::shared_ptr<const ClaimExtractor> make_claim_extractor();

}  // namespace evigate
