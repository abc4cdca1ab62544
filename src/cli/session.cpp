#include "cli/session.hpp"

#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "evigate/io/report.hpp"

namespace evigate::cli {

namespace fs = std::filesystem;

int Session::run(const Options& options, const std::function<Status(Session&)>& command) {
  Session session(options);
  Status status = session.open();
  if (status) status = command(session);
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
  JudgeOptions& judge = config_.judge;
  if (!options_.judge.empty()) judge.model = options_.judge;
  judge.profile = from_name<Profile>(options_.profile).value_or(judge.profile);
  judge.threads = options_.threads.value_or(judge.threads);
  judge.hub.progress = [this](std::string_view file, std::uint64_t done, std::uint64_t total) {
    progress_.downloading(file, done, total);
  };
  if (!options_.receipts.empty()) config_.receipts = options_.receipts;
  CorpusOptions& corpus = config_.corpus;
  if (!options_.index.location.empty() && options_.index.location != corpus.index.url)
    corpus = {{options_.index.location}};
  if (!options_.index.name.empty()) corpus.index.name = options_.index.name;
  if (!options_.index.tokenizer.empty()) corpus.tokenizer = options_.index.tokenizer;
  if (options_.output.empty() || options_.output == "-") return Done{};
  std::vector<std::string> inputs = options_.files;
  inputs.push_back(options_.index.queries_file);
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

void Session::read_cases(ReadOptions read_options, const CaseReader::Sink& sink) const {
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
