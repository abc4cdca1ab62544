#pragma once

#include <string>
#include <string_view>

#include "evigate/io/cases.hpp"
#include "evigate/io/report.hpp"

// JSON in and JSON out, as the C API, Python and the server use it. Link `evigate::evigate`.
namespace evigate {

class Pipeline;
struct Examined;

struct JsonOptions {
  View view = View::operator_view;
  /// An untrusted case can name no file, and its `now` is ignored.
  bool is_trusted = true;
  Deadline deadline{};  ///< Beside the configured one.
};

struct JsonResult {
  std::string text;
  Outcome outcome;
  bool is_unreadable;
};

/// One case, in any shape that files may have. Whatever goes wrong, there is a result.
JsonResult check_json(const Pipeline& pipeline, std::string_view json, const JsonOptions& options = {});

/// Examines a row that was read, or gives its fault as a result.
Examined examine_row(const Pipeline& pipeline, const CaseRow& row, Deadline deadline = {});

}  // namespace evigate
