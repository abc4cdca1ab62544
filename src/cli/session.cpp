#include "cli/session.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "cli/overrides.hpp"
#include "evigate/core/environment.hpp"
#include "evigate/io/report.hpp"

namespace evigate::cli {

namespace fs = std::filesystem;

int run_command(Command command, const Options& options) { return Session::run(options, command); }

int Session::run(const Options& options, Command command) {
  Session session(options);
  Status status = session.open();
  if (status) status = guarded([&] { return command(options, session), Done{}; });
  if (!status) session.report(status.error());
  if (session.write_failed_)
    session.report({ErrorCode::dependency, "the results could not all be written", options.output, "check the disk"});
  session.progress_.clear();
  return session.exit_code_;
}

Status Session::open() {
  constexpr const char* default_config = "evigate.yaml";
  if (!options_.config.empty() || fs::exists(default_config)) {
    auto loaded = load_config(options_.config.empty() ? default_config : options_.config);
    if (!loaded) return loaded.error();
    config_ = *std::move(loaded);
  }
  apply_options(options_, config_);
  config_.judge.hub.progress = [this](std::string_view file, std::uint64_t done, std::uint64_t total) {
    progress_.downloading(file, done, total);
  };
  if (options_.output.empty() || options_.output == "-") return Done{};
  std::vector<std::string> inputs = options_.files;
  inputs.insert(inputs.end(), {options_.index.queries_file, options_.receipt.checkpoint, options_.receipt.key,
                               options_.receipt.ref, options_.config});
  for (const std::string& input : inputs) {
    if (std::error_code ignored; fs::equivalent(input, options_.output, ignored)) {
      return Error{ErrorCode::bad_input, "it is an input too, and would be lost", options_.output,
                   "give --output another file"};
    }
  }
  if (!file_.emplace(options_.output, std::ios::binary)) {
    return Error{ErrorCode::bad_input, "cannot write it", options_.output,
                 "give --output a file in a folder that you can write to"};
  }
  return Done{};
}

bool Session::writes_to_terminal() const { return !file_ && ::isatty(STDOUT_FILENO) != 0; }

void Session::read_cases(ReadOptions read_options, const CaseReader::Sink& sink) {
  for (const std::string& given : options_.maps) {
    const std::size_t equals = given.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == given.size())
      throw Failure({ErrorCode::bad_input, "give it as FIELD=PATH, such as answer=output.text", "--map " + given});
    read_options.map[given.substr(0, equals)] = given.substr(equals + 1);
  }
  read_options.on_renaming = [this](const std::string& renaming) { progress_.say(printable(renaming)); };
  if (file_) read_options.skip = options_.output;
  CaseReader reader(read_options);
  for (const std::string& file : options_.files) {
    if (file == "-") {
      reader.read(std::cin, "<stdin>", sink);
    } else {
      reader.read(fs::path(file), sink);
    }
  }
}

void Session::visit_cases(ReadOptions read_options, const std::function<Status(const Case&)>& visit) {
  read_cases(std::move(read_options), [&](const CaseRow& row) {
    if (row.error) return report(*row.error);
    if (const Status status = visit(row.subject); !status) report(located(status.error(), row.place));
  });
}

std::optional<PublicKey> Session::trusted_key() const {
  if (!options_.receipt.key.empty()) return must(PublicKey::load(options_.receipt.key));
  const auto own = users_signing_key(IfAbsent::fail);
  if (!own && environment("EVIGATE_SIGNING_KEY")) throw Failure(own.error());
  return own ? std::optional(own->public_key()) : std::nullopt;
}

TextStyle Session::style() const {
  TextStyle style{.colour = writes_to_terminal() && !environment("NO_COLOR")};
  if (winsize size{}; writes_to_terminal() && ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    style.width = size.ws_col;
  return style;
}

void Session::conclude(const CaseResult& result) {
  raise_exit_code(result.exit_code());
  if (result.error && result.exit_code() > 1 && (options_.format != "text" || !writes_to_terminal()))
    report(*result.error);
}

void Session::write(std::string_view text) {
  progress_.clear();
  std::ostream& out = file_ ? *file_ : std::cout;
  write_failed_ = !(out << text << std::flush) || write_failed_;
}

void Session::report(const Error& error) {
  // One missing model fails every row alike, and is said once.
  const std::string message = "evigate: " + printable(error.describe());
  if (std::exchange(last_error_, message) != message) progress_.say(message);
  raise_exit_code(error.code == ErrorCode::bad_input ? 2 : 3);
}

}  // namespace evigate::cli
