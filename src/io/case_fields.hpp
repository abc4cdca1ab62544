#pragma once

#include "evigate/core/case.hpp"
#include "evigate/io/cases.hpp"
#include "io/blocks.hpp"
#include "io/fields.hpp"

namespace evigate::io {

/// Fills `subject` from a row. If it throws, `id` and `expect` are set as far as they were read.
void read_case(const Field& row, SharedBlocks& shared, const ReadOptions& options, Case& subject);

bool is_case_field(std::string_view name);

}  // namespace evigate::io
