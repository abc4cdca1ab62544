#pragma once

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <unordered_map>

#include "evigate/io/cases.hpp"
#include "http/service.hpp"
#include "system/failure.hpp"
#include "system/files.hpp"

namespace evigate::eval {

/// An experiment's finished runs, one line each. A line that a kill cut short is passed over.
class Journal {
 public:
  explicit Journal(const std::filesystem::path& folder) : lock_(folder / ".lock"), path_(folder / "journal.jsonl") {
    std::ifstream earlier(path_, std::ios::binary);
    bool is_cut_short = false;
    for (std::string line; std::getline(earlier, line); is_cut_short = earlier.eof()) {
      nlohmann::json run = http::parse_untrusted(line);
      if (run.contains("run") && run["run"].is_string()) runs_.insert_or_assign(run["run"].get<std::string>(), run);
    }
    file_.open(path_, std::ios::binary | std::ios::app);
    if (is_cut_short) file_ << '\n';
  }

  [[nodiscard]] const nlohmann::json* find(const std::string& key) const {
    const auto found = runs_.find(key);
    return found == runs_.end() ? nullptr : &found->second;
  }

  void add(const std::string& key, nlohmann::json run) {
    run["run"] = key;
    if (!(file_ << http::body_of(run) << '\n' << std::flush))
      throw Failure({ErrorCode::dependency, "cannot write it", path_.string(), "check the disk"});
    runs_.insert_or_assign(key, std::move(run));
  }

 private:
  system::FileLock lock_;
  std::filesystem::path path_;
  std::ofstream file_;
  std::unordered_map<std::string, nlohmann::json> runs_;
};

}  // namespace evigate::eval
