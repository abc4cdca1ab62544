#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <sstream>

#include "cli/commands.hpp"
#include "evigate/judge/cascade.hpp"
#include "evigate/ports/corpus_counter.hpp"

namespace evigate::cli {
namespace {

class Commands {
 public:
  Commands() {
    app_.set_version_flag("--version", "evigate " EVIGATE_VERSION);
    app_.footer(
        "Exit codes: 0 all may ship, 1 a gate said no, 2 bad usage or input, 3 a model, server or disk failed.");
    app_.require_subcommand(1);
    add_check();
    add_evaluation();
    add_serve();
    add_index();
    add_retrieval();
    add_receipt();
    add_knowledge_tools();
    add_judge_tools();
  }

  int run(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : 2;
    }
    return exit_code_;
  }

 private:
  /// Starts a command. The options that follow are its own.
  void command(CLI::App& parent, const char* name, const char* purpose, Command action) {
    command_ = parent.add_subcommand(name, purpose);
    command_->callback([this, action] { exit_code_ = run_command(action, options_); });
    option("--config", options_.config, "FILE", "Configuration (default: evigate.yaml, if present)");
    option("--output", options_.output, "FILE", "Write here, not to standard output");
  }

  template <class Value>
  CLI::Option* option(const char* name, Value& value, const char* kind, const char* purpose) {
    return command_->add_option(name, value, purpose)->type_name(kind);
  }

  void choice(const char* name, std::string& value, const std::vector<std::string>& choices, const char* purpose) {
    option(name, value, "", purpose)->transform(CLI::IsMember(choices, CLI::ignore_case));
  }

  void files(const char* name, const char* purpose) { option(name, options_.files, "", purpose)->required(); }
  void each(const char* name, std::vector<std::string>& values, const char* kind, const char* purpose) {
    option(name, values, kind, purpose)->allow_extra_args(false);
  }
  void map() { each("--map", options_.maps, "FIELD=PATH", "Where rows hold a field, such as contexts=docs[].text"); }
  void slices() { each("--slice", options_.slices, "FIELD", "A field of the cases to break the figures down by"); }
  void any_format() { format({"text", "jsonl", "junit", "markdown", "html", "sarif"}); }
  void cases() {
    files("FILE", "Cases, as JSON Lines, JSON, YAML or CSV; a folder is walked; - is standard input");
    map();
  }
  void format(const std::vector<std::string>& formats = {"text", "jsonl"}) {
    choice("--format", options_.format, formats, "Output format");
  }
  void threads() {
    option("--threads", options_.threads, "N", "Cores to use (default: all)")
        ->check(CLI::Range(std::size_t{1}, max_threads));
  }
  void view() { choice("--view", options_.view, {"operator", "end-user"}, "Whom the results are for"); }
  void tokenizer() {
    option("--tokenizer", options_.index.tokenizer, "MODEL", "The tokenizer of a token index that Infini-gram built");
  }

  void judge(const char* choices = "rules, a Hugging Face id, or a model's folder") {
    option("--judge", options_.judge, "MODEL", choices);
    threads();
  }

  void gates() {
    judge("rules, a Hugging Face id, a model's folder, or a language model's URL");
    option("--judge-model", options_.judge_model, "NAME", "The model at that URL, if it has several");
    option("--judge-cache", options_.judge_cache, "DIR", "Keep the language model's verdicts here between runs");
    choice("--profile", options_.profile, {"balanced", "lenient", "strict"},
           "Which errors to hold to 5%: lenient, false rejects; strict, false accepts");
    option("--receipts", options_.receipts, "DIR", "Keep a receipt for each case in this folder");
  }

  CLI::Option* index(const char* name) {
    option("--index-name", options_.index.name, "NAME", "Which index, at a URL that has several");
    tokenizer();
    return option(name, options_.index.location, "DIR_OR_URL",
                  "An index's folder, several with commas between, or a count service");
  }

  void trigger() {
    index("--index");
    option("--extractor", options_.loop.extractor, "MODEL",
           "What finds entities: a BERT tagger, rules, or a language model's URL");
    choice("--preset", options_.loop.preset, {"scaled", "paper"},
           "Thresholds for the corpus's size, or QuCo-RAG's own");
  }

  void generator() {
    option("--generator", options_.loop.generator, "URL", "An OpenAI-compatible server");
    option("--model", options_.loop.model, "NAME", "The generator's model, if it has several");
  }

  void shard() {
    const auto read = [this](const std::string& text) {
      std::istringstream stream(text);
      char slash = 0;
      stream >> options_.shard >> slash >> options_.shards;
      if (!stream || !stream.eof() || slash != '/' || options_.shard < 1 || options_.shard > options_.shards ||
          text.find('-') != std::string::npos) {
        throw CLI::ValidationError("--shard", "give I/N with I from 1 to N, such as 1/4");
      }
    };
    command_->add_option_function<std::string>("--shard", read, "Take only every Nth case, from the Ith")
        ->type_name("I/N");
  }

  void add_check() {
    command(app_, "check", "Run the four gates over each case", cli::check);
    cases();
    any_format();
    gates();
    trigger();
    view();
    shard();
  }

  void add_evaluation() {
    Options::Limits& limits = options_.limits;
    const auto share = [&](const char* name, std::optional<double>& value, const char* purpose) {
      option(name, value, "SHARE", purpose)->check(CLI::Range(0.0, 1.0));
    };
    command(app_, "compare", "Say whether a candidate run is worse than its baseline", cli::compare);
    option("RUNS", options_.files, "", "BASELINE CANDIDATE: outputs of `check --format jsonl`, or folders of them")
        ->required()
        ->expected(2);
    share("--alpha", limits.alpha, "The chance of a false alarm, over all axes (0.05)");
    share("--min-drop", limits.min_drop, "A smaller drop passes (0)");
    share("--max-drop", limits.max_drop, "A drop of this much fails without a test (0.15)");
    share("--max-moved", limits.max_moved, "Of the cases, how many may have other inputs (0.05)");
    option("--max-lost", limits.max_lost, "N", "Cases that may be missing, or newly errors (0)")
        ->check(CLI::NonNegativeNumber);
    slices();
    any_format();

    Options::Calibrate& given = options_.calibrate;
    command(app_, "calibrate", "Hold the judge to people's labels", cli::calibrate);
    cases();
    each("--label", given.labels, "FIELD", "A field that says whether the answer is faithful; one for each rater");
    share("--false-reject-rate", given.false_reject_rate,
          "Fit a threshold that rejects this share of faithful answers (0.05)");
    option("--write", given.write, "FILE", "Write the fitted threshold as a new configuration");
    CLI::Option* sample_file =
        option("--sample-file", given.sample_file, "FILE", "Write a stratified sample as CSV, for people to label");
    option("--sample", given.sample, "N", "Its size (50)")->check(CLI::PositiveNumber)->needs(sample_file);
    option("--seed", given.seed, "N", "For the sample");
    slices();
    gates();
    format({"text", "jsonl", "markdown", "html"});

    command(app_, "experiment", "Try generation conditions A to H on fixed bundles", cli::experiment);
    option("PLAN", options_.files, "", "The plan, as YAML or JSON")->required()->expected(1);
    generator();
    gates();
    format({"text", "jsonl", "markdown", "html"});
  }

  void add_serve() {
    command(app_, "serve", "Check cases, and count in indexes, over HTTP", cli::serve);
    option("--host", options_.serve.host, "ADDRESS", "Default: 127.0.0.1. Any other needs EVIGATE_TOKEN");
    option("--port", options_.serve.port, "N", "Default: 8080; 0 takes any free one")->check(CLI::Range(0, 65535));
    option("--queue", options_.serve.queue, "N", "Checks that may wait before callers get 429 (64)")
        ->check(CLI::Range(0, 4096));
    option("--index", options_.serve.indexes, "NAME=DIR", "Serve Infini-gram's API for this index");
    tokenizer();
    gates();
    view();
  }

  void add_index() {
    CLI::App& group = *app_.add_subcommand("index", "Build and query corpus indexes")->require_subcommand(1);
    Options::Index& given = options_.index;
    command(group, "build", "Build an index in Infini-gram's format", cli::index_build);
    files("CORPUS", "JSON Lines with `text`, or text files; plain, gzip or zstd; a folder is walked");
    option("--out", given.out, "DIR", "The index's folder")->required();
    option("--tokenizer", given.tokenizer, "MODEL", "bytes (the default), a model id, or a tokenizer.json");
    option("--text-field", given.text_field, "NAME", "The field that holds a document's text");
    option("--memory", given.memory, "", "The most to use, such as 4G")
        ->transform(CLI::AsSizeValue(false))
        ->check(CLI::PositiveNumber);
    command_->add_flag("--append", given.append, "Add the documents to an index, as new shards");
    threads();

    command(group, "count", "Count phrases, or their co-occurrences", cli::index_count);
    index("DIR")->required();
    option("QUERY", given.queries, "", "A phrase, or phrases joined by AND and OR");
    option("--queries", given.queries_file, "FILE", "One query a line; - is standard input");
    option("--window", given.window, "N", "How many tokens apart the terms of an AND may start (100)")
        ->check(CLI::Range(std::size_t{0}, max_window));
    option("--at-least", given.at_least, "N", "Stop counting at N")->check(CLI::PositiveNumber);
    command_->add_flag("--whole-words", given.whole_words, "Do not find Ann in Annual");
    format();
    threads();

    command(group, "passages", "Build a BM25 passage file for `answer`", cli::index_passages);
    files("CORPUS", "As for build; a row may have `id`, `title` and `access`");
    option("--out", given.out, "FILE", "The new file")->required();
    option("--text-field", given.text_field, "NAME", "The field that holds a document's text");

    command(group, "verify", "Read an index whole, and hold it to its checksums", cli::index_verify);
    option("DIR", given.location, "", "The index's folder")->required();
  }

  void add_retrieval() {
    command(app_, "trigger", "Ask the corpus whether each question and sentence needs retrieval", cli::trigger);
    cases();
    trigger();
    format();
    threads();
    shard();

    Options::Loop& given = options_.loop;
    command(app_, "answer", "Generate answers, retrieving when needed, and run the gates", cli::answer);
    option("FILE", options_.files, "", "Cases with a `question`, and perhaps `gold` answers");
    map();
    option("--question", options_.question, "TEXT", "One question");
    generator();
    option("--retriever", given.retriever, "PATH_OR_URL",
           "A corpus, a passage file, or an Elasticsearch or OpenSearch index");
    choice("--mode", given.mode, {"never", "once", "every-sentence", "quco"}, "When to retrieve (quco)");
    trigger();
    gates();
    format();
    view();
    shard();
  }

  void add_receipt() {
    CLI::App& group =
        *app_.add_subcommand("receipt", "Verify, compare, replay and expire stored receipts")->require_subcommand(1);
    Options::Receipt& given = options_.receipt;
    constexpr const char* a_receipt = "A file, a store, or STORE/ID";
    const auto store = [&](const char* purpose = "The store (default: the configured one)") {
      option("DIR", options_.files, "", purpose)->expected(0, 1);
    };
    const auto key = [&] { option("--key", given.key, "FILE", "The signer's public key (default: your own)"); };
    const auto ids_from = [&] { option("--receipts", options_.receipts, "DIR", "The store that bare ids are in"); };

    command(group, "verify", "Check every signature, and the log", receipt_verify);
    store("The store, or a file that holds an envelope or a proof");
    key();
    option("--checkpoint", given.checkpoint, "FILE", "An earlier checkpoint, which the log must extend");
    format();
    threads();

    command(group, "diff", "Name the conditions that differ between receipts", receipt_diff);
    option("RECEIPT", options_.files, "", a_receipt)->required()->expected(2, 3);
    ids_from();
    format();

    command(group, "replay", "Run the gates again, and hold the results to their receipts", receipt_replay);
    option("RECEIPT", given.ref, "", a_receipt)->required();
    cases();
    key();
    gates();
    trigger();
    format();

    command(group, "expire", "Erase old receipts; the log still verifies", receipt_expire);
    store();
    option("--keep-days", given.keep_days, "N", "Keep what was logged in the last N days")
        ->check(CLI::Range(0, 100'000))
        ->excludes(option("--before", given.before, "DATE", "Erase what was logged before this time"));

    command(group, "list", "List a store's receipts", receipt_list);
    store();
    format();

    command(group, "show", "Print one receipt, or what belongs to it", receipt_show);
    option("RECEIPT", options_.files, "", a_receipt)->required()->expected(1);
    choice("--part", given.part, {"generation", "context", "authorization", "envelope", "proof"}, "What to print");
    ids_from();

    command(group, "checkpoint", "Print the log's signed checkpoint, to keep elsewhere", receipt_checkpoint);
    store();
    option("--since", given.checkpoint, "FILE", "Print a proof that the log extends this earlier one");

    command(group, "key", "Print your public key", receipt_key);
  }

  void add_knowledge_tools() {
    command(app_, "init", "Write a commented configuration and a first fixture", cli::init);
    option("DIR", options_.files, "", "Where (default: here)")->expected(0, 1);

    command(app_, "schema", "Print a JSON Schema", cli::schema);
    choice("OF", options_.schema, {"case", "config", "result"}, "Which one");
    command_->get_option("OF")->required();

    command(app_, "pack", "Validate whole knowledge packs", cli::pack);
    files("FILE", "Packs, as JSON or YAML");
    format();

    command(app_, "compile", "Make a passing bundle from a pack and ranked candidates", cli::compile);
    files("FILE", "Cases with `pack` and `retrieved`");
    option("--budget", options_.budget, "BYTES", "Most bytes of passage text")->required()->check(CLI::PositiveNumber);

    command(app_, "prompt", "Print the authority policy as instructions for a generator", cli::prompt);
    option("FILE", options_.files, "", "Cases whose policies to print (default: the configuration's)");
  }

  void add_judge_tools() {
    command(app_, "assess", "Ask whether the passages answer the question, or conflict on it", cli::assess);
    cases();
    judge();
    choice("--head", options_.head, {"answerability", "conflict"}, "What to ask");
    command_->get_option("--head")->required();

    command(app_, "prepare", "Write the judge's inputs, for fitting an adapter", cli::prepare);
    cases();
    judge();
    choice("--head", options_.head, {"support", "answerability", "conflict"}, "Which head's inputs");
  }

  CLI::App app_{"Decides whether a RAG answer may ship.", "evigate"};
  CLI::App* command_ = nullptr;
  Options options_;
  int exit_code_ = 0;
};

}  // namespace
}  // namespace evigate::cli

// NOLINTNEXTLINE(misc-const-correctness): the language fixes this signature
int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  // Reading must not flush standard output, which another thread may be writing.
  std::cin.tie(nullptr);
  std::cerr.tie(nullptr);
  return evigate::cli::Commands().run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "evigate: " << error.what() << '\n';
  return 3;
}
