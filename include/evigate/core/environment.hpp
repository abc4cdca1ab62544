#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace evigate {

/// An environment variable, unless it is unset or empty.
inline std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set one
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

/// An XDG base folder, such as `XDG_CACHE_HOME`, or its default under the home folder.
inline std::filesystem::path user_folder(const char* variable, const char* under_home) {
  if (const auto folder = environment(variable)) return *folder;
  return std::filesystem::path(environment("HOME").value_or(".")) / under_home;
}

}  // namespace evigate
