#pragma once

#include <algorithm>
#include <filesystem>
#include <vector>

namespace evigate::system {

/// A folder's files in order of name, leaving out what is hidden and `skip`. Throws filesystem_error.
inline std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder,
                                                      const std::filesystem::path& skip) {
  namespace fs = std::filesystem;
  std::vector<fs::path> files;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(folder); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.') || fs::equivalent(entry->path(), skip, ignored)) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory(ignored)) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace evigate::system
