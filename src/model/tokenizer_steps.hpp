#pragma once

#include <simdjson.h>

#include <string_view>
#include <vector>

namespace evigate::model {

/// A stage of a `tokenizer.json`, which is null, one step or a `Sequence` of them, as a list.
inline std::vector<simdjson::dom::element> steps_of(simdjson::dom::element stage, std::string_view list) {
  if (stage.is_null()) return {};
  if (std::string_view(stage["type"]) != "Sequence") return {stage};
  std::vector<simdjson::dom::element> steps;
  for (const simdjson::dom::element step : stage[list]) steps.push_back(step);
  return steps;
}

}  // namespace evigate::model
