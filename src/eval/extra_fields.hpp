#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "evigate/core/names.hpp"
#include "evigate/core/span.hpp"
#include "evigate/receipt/canonical.hpp"

namespace evigate::eval {

/// The fields of a case that no gate reads. Their names may be in any letter case.
class ExtraFields {
 public:
  explicit ExtraFields(const std::string& json) {
    const auto parsed = nlohmann::json::parse(json.empty() ? "{}" : json);
    for (const auto& [key, value] : parsed.items()) fields_[ascii_lower(trimmed(key))] = value;
  }

  [[nodiscard]] const nlohmann::json& all() const { return fields_; }

  /// One value, or a list's elements, as text.
  [[nodiscard]] std::vector<std::string> texts(const std::string& name) const {
    std::vector<std::string> texts;
    for (const nlohmann::json& value : fields_.value(ascii_lower(name), nlohmann::json())) {
      if (value.is_primitive() && !value.is_null())
        texts.emplace_back(trimmed(value.is_string() ? value.get<std::string>() : value.dump()));
    }
    return texts;
  }

  [[nodiscard]] std::vector<std::string> slices(const std::vector<std::string>& names) const {
    std::vector<std::string> slices;
    for (const std::string& name : names) {
      for (const std::string& value : texts(name)) slices.emplace_back(name).append("=").append(value);
    }
    return slices;
  }

  /// Any mark in `critical` but a no counts, as does the tag.
  [[nodiscard]] bool is_critical() const {
    const auto is_yes = [](const std::string& mark) {
      return !contains(std::array{"", "false", "no", "n", "0", "0.0", "-"}, ascii_lower(mark));
    };
    return std::ranges::any_of(texts("critical"), is_yes) || contains(texts("tags"), "critical");
  }

 private:
  nlohmann::json fields_ = nlohmann::json::object();
};

}  // namespace evigate::eval
