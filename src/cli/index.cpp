#include <fmt/format.h>

#include <fstream>
#include <iostream>

#include "cli/session.hpp"
#include "evigate/batch.hpp"
#include "evigate/core/threads.hpp"
#include "evigate/evigate.hpp"
#include "evigate/io/report.hpp"
#include "evigate/retrieval/retrievers.hpp"

namespace evigate::cli {
namespace {

struct Counted {
  std::string report;
  std::vector<Error> errors;
};

Counted count_lines(const CorpusCounter& counter, const std::vector<std::string>& lines, const Options& options) {
  std::vector<CountQuery> queries;
  queries.reserve(lines.size());
  for (const std::string& line : lines) {
    queries.push_back({parse_clauses(line), options.index.window, options.index.at_least.value_or(count_all),
                       options.index.whole_words});
  }
  const auto counts = counter.count(queries, {});
  const bool as_json = options.format == "jsonl";
  Counted counted;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const Result<Count>& count = counts[i];
    const auto out = std::back_inserter(counted.report);
    if (count && as_json) {
      fmt::format_to(out, "{{\"query\":{},\"count\":{},\"approx\":{}}}\n", json_string(lines[i]), count->value,
                     count->approx);
    } else if (count) {
      fmt::format_to(out, "{}{}\t{}\n", count->approx ? "~" : "", count->value, printable(lines[i]));
    } else if (as_json) {
      fmt::format_to(out, "{{\"query\":{},\"count\":null,\"approx\":true,\"error\":{}}}\n", json_string(lines[i]),
                     json_string(count.error().describe()));
    } else {
      fmt::format_to(out, "unknown\t{}\n", printable(lines[i]));
    }
    if (count) continue;
    Error error = count.error();
    if (error.place.empty()) error.place = clipped(lines[i], 80);
    counted.errors.push_back(std::move(error));
  }
  return counted;
}

}  // namespace

void index_count(const Options& options, Session& session) {
  constexpr std::size_t lines_per_job = 512;
  const std::string& path = options.index.queries_file;
  if (options.index.queries.empty() && path.empty())
    throw Failure({ErrorCode::bad_input, "there is nothing to count", "", "give a QUERY or --queries FILE"});
  std::ifstream file(path, std::ios::binary);
  if (!path.empty() && path != "-" && (!file || std::filesystem::is_directory(path)))
    throw Failure({ErrorCode::bad_input, "cannot read it", path});
  const auto counter = must(make_counter(session.config().corpus));
  OrderedBatch<Counted> batch(thread_count(session.config().judge.threads), [&](const Counted& counted) {
    session.write(counted.report);
    for (const Error& error : counted.errors) session.report(error);
  });
  std::vector<std::string> lines = options.index.queries;
  const auto submit = [&] {
    batch.submit([&, taken = std::exchange(lines, {})] { return count_lines(*counter, taken, options); });
  };
  if (!path.empty()) {
    for_each_line(path == "-" ? std::cin : file, [&](std::string_view line) {
      // A leading space is kept, since it is part of a token.
      if (!trimmed(line).empty()) lines.emplace_back(line.substr(0, line.find_last_not_of(" \t") + 1));
      if (lines.size() >= lines_per_job) submit();
    });
  }
  submit();
}

void index_build(const Options& options, Session& session) {
  const auto report = must(build_index({.corpus = {options.files.begin(), options.files.end()},
                                        .out = options.index.out,
                                        .tokenizer = options.index.tokenizer,
                                        .text_field = options.index.text_field,
                                        .memory = options.index.memory,
                                        .threads = session.config().judge.threads,
                                        .append = options.index.append,
                                        .hub = session.config().judge.hub,
                                        .progress = [&](std::string_view line) { session.progress().working(line); }}));
  session.progress().say(fmt::format("{}, {}, {} in {:.1f} s", counted(report.documents, "document"),
                                     counted(report.tokens, "token"), counted(report.shards, "shard"),
                                     session.progress().seconds()));
  if (report.cuts > 0) {
    session.progress().say(
        fmt::format("{} in documents too large for one shard: no match spans a cut; raise --memory to avoid them",
                    counted(report.cuts, "cut")));
  }
}

void index_passages(const Options& options, Session& session) {
  const auto count =
      must(build_passages({options.files.begin(), options.files.end()}, options.index.out, options.index.text_field));
  session.progress().say(fmt::format("{} in {:.1f} s", counted(count, "passage"), session.progress().seconds()));
}

void index_verify(const Options& options, Session& session) {
  for (const auto& folder : index_folders(options.index.location)) {
    must(verify_index(folder));
    session.write(fmt::format("{}: every file matches its checksum\n", printable(folder.string())));
  }
}

}  // namespace evigate::cli
