#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <iostream>
#include <sstream>

#include "cli/options.hpp"
#include "evigate/judge/cascade.hpp"

namespace {

using evigate::cli::Options;

CLI::App* add_command(CLI::App& app, const char* name, const char* purpose, Options& options,
                      int (*run)(const Options&), int& exit_code) {
  CLI::App* command = app.add_subcommand(name, purpose);
  command->add_option("--config", options.config, "Configuration (default: evigate.yaml, if present)")
      ->type_name("FILE");
  command->add_option("--output", options.output, "Write here, not to standard output")->type_name("FILE");
  command->callback([&options, run, &exit_code] { exit_code = run(options); });
  return command;
}

void add_files(CLI::App& command, Options& options, const char* what) {
  command.add_option("FILE", options.files, what)->required();
}

void add_format(CLI::App& command, Options& options) {
  command.add_option("--format", options.format, "Output format")->check(CLI::IsMember({"text", "jsonl"}));
}

void add_judge(CLI::App& command, Options& options) {
  command.add_option("--judge", options.judge, "rules, a Hugging Face id, or a model's folder")->type_name("MODEL");
  command.add_option("--threads", options.threads, "Cores to use (default: all)")
      ->check(CLI::Range(std::size_t{1}, evigate::max_threads));
}

void read_shard(const std::string& text, Options& options) {
  std::istringstream stream(text);
  char slash = 0;
  stream >> options.shard >> slash >> options.shards;
  if (!stream || !stream.eof() || slash != '/' || options.shard < 1 || options.shard > options.shards ||
      text.find('-') != std::string::npos) {
    throw CLI::ValidationError("--shard", "give I/N with I from 1 to N, such as 1/4");
  }
}

int run(int argc, const char* const* argv) {
  namespace cli = evigate::cli;
  constexpr const char* cases = "Cases, as JSON Lines, JSON or YAML; a folder is walked; - is standard input";
  Options options;
  int exit_code = 0;
  CLI::App app("Decides whether a RAG answer may ship.", "evigate");
  app.set_version_flag("--version", "evigate " EVIGATE_VERSION);
  app.footer("Exit codes: 0 all may ship, 1 a gate said no, 2 bad usage or input, 3 a model, server or disk failed.");
  app.require_subcommand(1);

  CLI::App& check = *add_command(app, "check", "Run the four gates over each case", options, cli::run_check, exit_code);
  add_files(check, options, cases);
  add_format(check, options);
  add_judge(check, options);
  check
      .add_option("--profile", options.profile,
                  "Which errors to hold to 5%: lenient, false rejects; strict, false accepts")
      ->check(CLI::IsMember({"balanced", "lenient", "strict"}));
  check.add_option("--receipts", options.receipts, "Keep a receipt for each case in this folder")->type_name("DIR");
  check.add_option("--view", options.view, "Whom the results are for")->check(CLI::IsMember({"operator", "end-user"}));
  check
      .add_option_function<std::string>(
          "--shard", [&](const std::string& text) { read_shard(text, options); },
          "Check only every Nth case, from the Ith")
      ->type_name("I/N");

  CLI::App& pack = *add_command(app, "pack", "Validate whole knowledge packs", options, cli::run_pack, exit_code);
  add_files(pack, options, "Packs, as JSON or YAML");
  add_format(pack, options);

  CLI::App& compile = *add_command(app, "compile", "Make a passing bundle from a pack and ranked candidates", options,
                                   cli::run_compile, exit_code);
  add_files(compile, options, "Cases with `pack` and `retrieved`");
  compile.add_option("--budget", options.budget, "Most bytes of passage text")->required()->check(CLI::PositiveNumber);

  CLI::App& prompt = *add_command(app, "prompt", "Print the authority policy as instructions for a generator", options,
                                  cli::run_prompt, exit_code);
  prompt.add_option("FILE", options.files, "Cases whose policies to print (default: the configuration's)");

  CLI::App& assess = *add_command(app, "assess", "Ask whether the passages answer the question, or conflict on it",
                                  options, cli::run_assess, exit_code);
  add_files(assess, options, cases);
  add_judge(assess, options);
  assess.add_option("--head", options.head, "What to ask")
      ->required()
      ->check(CLI::IsMember({"answerability", "conflict"}));

  CLI::App& prepare = *add_command(app, "prepare", "Write the judge's inputs, for fitting an adapter", options,
                                   cli::run_prepare, exit_code);
  add_files(prepare, options, cases);
  add_judge(prepare, options);
  prepare.add_option("--head", options.head, "Which head's inputs")
      ->check(CLI::IsMember({"support", "answerability", "conflict"}));

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return exit_code;
}

}  // namespace

// NOLINTNEXTLINE(misc-const-correctness): the language fixes this signature
int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  return run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "evigate: " << error.what() << '\n';
  return 3;
}
