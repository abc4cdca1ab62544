#pragma once

#include <fstream>
#include <functional>
#include <optional>
#include <string_view>

#include "cli/commands.hpp"
#include "cli/progress.hpp"
#include "evigate/batch.hpp"
#include "evigate/config.hpp"
#include "evigate/core/threads.hpp"
#include "evigate/io/cases.hpp"
#include "evigate/report/reports.hpp"
#include "evigate/store/keys.hpp"
#include "system/failure.hpp"

namespace evigate::cli {

/// What every command needs: its configuration, its cases, somewhere to write, and an exit code.
class Session {
 public:
  /// Opens a session, runs `command` in it, and gives the highest exit code raised.
  static int run(const Options& options, Command command);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] bool writes_to_terminal() const;
  [[nodiscard]] View view() const { return from_name<View>(options_.view).value_or(View::operator_view); }
  [[nodiscard]] Format format() const { return from_name<Format>(options_.format).value_or(Format::text); }
  [[nodiscard]] TextStyle style() const;
  /// The key that --key names, or else the user's own, if there is one.
  [[nodiscard]] std::optional<PublicKey> trusted_key() const;
  Progress& progress() { return progress_; }

  void read_cases(ReadOptions read_options, const CaseReader::Sink& sink);
  /// As `read_cases`, but it reports broken rows and failed visits itself.
  void visit_cases(ReadOptions read_options, const std::function<Status(const Case&)>& visit);

  /// Works on this shard's rows on every core, and delivers the outputs in order, as many at a time as are ready.
  template <class Output>
  void map_cases(ReadOptions read_options, const std::function<Output(CaseRow&)>& work,
                 const std::function<void(std::span<Output>)>& deliver) {
    std::vector<Output> ready;
    std::size_t delivered = 0;
    std::size_t rows = 0;
    const auto flush = [&] {
      deliver(ready);
      progress_.checked(delivered += ready.size());
      ready.clear();
    };
    OrderedBatch<Output> batch(
        thread_count(config_.judge.threads), [&](Output output) { ready.push_back(std::move(output)); }, flush);
    read_cases(std::move(read_options), [&](CaseRow row) {
      if (rows++ % options_.shards == options_.shard - 1)
        batch.submit([&, row = std::move(row)]() mutable { return work(row); });
    });
  }

  /// Raises the exit code for a result, and says its error unless the terminal already shows it.
  void conclude(const CaseResult& result);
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
