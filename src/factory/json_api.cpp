#include "evigate/json_api.hpp"

#include "evigate/pipeline.hpp"

namespace evigate {

Examined examine_row(const Pipeline& pipeline, const CaseRow& row, Deadline deadline) try {
  if (row.error) return {unreadable_case(row.subject.id, *row.error, row.subject.expect)};
  Examined examined = pipeline.examine(row.subject, deadline);
  if (auto& error = examined.result.error) error = located(*error, row.place);
  return examined;
} catch (const std::exception& error) {  // Such as running out of memory: the other rows go on.
  return {unreadable_case(row.subject.id, {ErrorCode::dependency, error.what(), row.place})};
}

JsonResult check_json(const Pipeline& pipeline, std::string_view json, const JsonOptions& options) {
  CaseRow row = read_json_case(json, {.follow_paths = options.is_trusted});
  if (!options.is_trusted) row.subject.now.reset();
  Examined examined = examine_row(pipeline, row, options.deadline);
  pipeline.store(std::array{&examined});
  const CaseResult& result = examined.result;
  const bool is_unreadable = result.error && result.error->code == ErrorCode::bad_input;
  // What is wrong with a request is for its sender to know, in any view.
  return {to_json(result, row.subject, is_unreadable ? View::operator_view : options.view), result.outcome,
          is_unreadable};
}

}  // namespace evigate
