#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "evigate/eval/calibrate.hpp"

// How figures stand in reports.
namespace evigate::report {

using Json = nlohmann::ordered_json;

inline std::string percent(double value) { return fmt::format("{:.1f}", 100 * value); }

inline std::string interval_of(const std::optional<Estimate>& estimate, double scale = 100, int decimals = 1) {
  return estimate ? fmt::format("{1:.{0}f} ({2:.{0}f} to {3:.{0}f})", decimals, scale * estimate->value,
                                scale * estimate->low, scale * estimate->high)
                  : "";
}

inline Json json_of(const std::optional<Estimate>& estimate) {
  return estimate ? Json{{"value", estimate->value}, {"low", estimate->low}, {"high", estimate->high}} : Json();
}

inline Json json_of(const Agreement& agreement) {
  return {{"slice", agreement.slice},
          {"faithful", agreement.faithful},
          {"unfaithful", agreement.unfaithful},
          {"kappa", json_of(agreement.kappa)},
          {"false_accept_rate", json_of(agreement.false_accepts)},
          {"false_reject_rate", json_of(agreement.false_rejects)}};
}

inline std::string line_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace evigate::report
