#pragma once

#include <functional>
#include <span>

#include "cli/session.hpp"
#include "evigate/pipeline.hpp"

namespace evigate::cli {

struct Checked {
  Examined examined;
  CaseRow row;
};

/// Runs the gates over the session's cases, and delivers them in order once their receipts are stored.
void check_cases(Session& session, const std::function<void(std::span<Checked>)>& deliver);

}  // namespace evigate::cli
