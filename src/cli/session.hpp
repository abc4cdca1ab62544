#pragma once

#include <fstream>
#include <functional>
#include <optional>
#include <string_view>

#include "cli/options.hpp"
#include "cli/progress.hpp"
#include "evigate/config.hpp"
#include "evigate/io/cases.hpp"

namespace evigate::cli {

/// What every command needs: its configuration, its cases, somewhere to write, and an exit code.
class Session {
 public:
  /// Opens a session, runs `command` in it, and gives the highest exit code raised.
  static int run(const Options& options, const std::function<Status(Session&)>& command);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] bool writes_to_terminal() const;
  Progress& progress() { return progress_; }

  void read_cases(ReadOptions read_options, const CaseReader::Sink& sink) const;
  /// As `read_cases`, but it reports broken rows and failed visits itself.
  void visit_cases(ReadOptions read_options, const std::function<Status(const Case&)>& visit);

  void write(std::string_view text);
  void report(const Error& error);
  void raise_exit_code(int code) { exit_code_ = std::max(exit_code_, code); }

 private:
  explicit Session(const Options& options) : options_(options) {}
  Status open();

  const Options& options_;
  Config config_;
  Progress progress_;
  std::optional<std::ofstream> file_;
  std::string last_error_;
  bool write_failed_ = false;
  int exit_code_ = 0;
};

}  // namespace evigate::cli
