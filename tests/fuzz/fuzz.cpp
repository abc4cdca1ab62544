// Every parser that we wrote, behind one entry point. An input's first byte chooses the parser.
#include <fstream>
#include <sstream>

#include "../unit/scratch.hpp"
#include "corpus/bpe.hpp"
#include "corpus/documents.hpp"
#include "evigate/core/environment.hpp"
#include "evigate/eval/compare.hpp"
#include "evigate/evigate.hpp"
#include "evigate/report/reports.hpp"
#include "evigate/store/audit.hpp"
#include "evigate/stream.hpp"
#include "http/chat_reply.hpp"
#include "io/literal.hpp"
#include "judge/adapter.hpp"
#include "judge/llm_rulings.hpp"
#include "model/deberta_config.hpp"
#include "model/tokenizer.hpp"
#include "model/word_pieces.hpp"
#include "server/index_api.hpp"
#include "store/proofs.hpp"
#include "text/unicode.hpp"

namespace evigate {
namespace {

namespace fs = std::filesystem;

const Scratch& scratch() {
  static const Scratch folder;
  return folder;
}

fs::path file_of(const fs::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

const Pipeline& rules() {
  static const Pipeline pipeline = must(make_pipeline({.judge = {.model = "rules"}}));
  return pipeline;
}

const fs::path& small_index() {
  static const fs::path folder = [] {
    must(build_index({.corpus = {file_of(scratch() / "c.jsonl",
                                         "{\"text\": \"Ann was born in Rome.\"}\n{\"text\": \"서울은 크다\"}")},
                      .out = scratch() / "index"}));
    return scratch() / "index";
  }();
  return folder;
}

void read_cases(const std::string& name, std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  RunReport page(Format::html);
  CaseReader({.follow_paths = false}).read(stream, name, [&](const CaseRow& row) {
    const CaseResult result = row.error ? unreadable_case(row.subject.id, *row.error) : rules().check(row.subject);
    to_json(result, row.subject);
    to_text(result, row.subject);
    page.add(result, row);
  });
}

/// Markdown, citations, quantities and the stream's cuts.
void answer(std::string_view bytes) {
  if (!text::is_utf8(bytes)) return;
  const std::size_t half = clipped(bytes, bytes.size() / 2).size();
  AnswerStream stream(rules(),
                      {.question = "Fee?",
                       .contexts = {{std::string(bytes.substr(half))}, {"The fee is $14 only if it rains.", "pol_4"}}});
  stream.feed(bytes.substr(0, half));
  stream.feed(bytes.substr(half));
  to_text(stream.finish().result, stream.subject());
}

void entities(std::string_view bytes) {
  static const Trigger trigger(make_entity_extractor({.model = "rules"}), must(open_index({{small_index()}})));
  if (text::is_utf8(bytes) && !(trigger.before_generating(bytes) && trigger.after_answer("", bytes))) std::abort();
}

/// The input overwrites part of one file of a sound index.
void index_files(std::string_view bytes) {
  if (bytes.size() < 3) return;
  const fs::path copy = scratch() / "damaged";
  fs::remove_all(copy);
  fs::copy(small_index(), copy);
  const auto choice = static_cast<unsigned char>(bytes[0]);
  if (choice > 127) fs::remove(copy / "manifest.json");
  const std::array names{"tokenized.0", "table.0", "offset.0", "metaoff.0", "manifest.json"};
  std::fstream(copy / names.at(choice % names.size()), std::ios::in | std::ios::out | std::ios::binary)
          .seekp(static_cast<unsigned char>(bytes[1]))
      << bytes.substr(2);
  std::ignore = guarded([&] {
    const server::IndexApi api({{"i", {{copy}}}});
    for (const char* type : {"ntd", "infgram_prob", "search_docs"})
      std::ignore = api.query(fmt::format(R"({{"index": "i", "query_type": "{}", "query": "n"}})", type), {});
    return api.count(R"({"index": "i", "queries": [{"clauses": [["Ann"], ["Rome", "서울"]], "whole_words": true}]})",
                     {});
  });
}

void queries(std::string_view bytes) {
  static const server::IndexApi api({{"i", {{small_index()}}}});
  std::ignore = api.query(bytes, {});
  std::ignore = api.count(bytes, {});
}

void tokenizer_files(std::string_view bytes) {
  const fs::path path = file_of(scratch() / "tokenizer.json", bytes);
  constexpr std::string_view text = "ab  a'll <s> 12 가";
  std::ignore = guarded([&] { return corpus::Bpe(path).encode(text); });
  std::ignore = guarded([&] { return model::WordPieces(path).encode(text); });
  if (const auto unigram = model::Tokenizer::load(path)) std::ignore = unigram->encode(text);
}

void model_files(std::string_view bytes) {
  std::ignore = guarded([&] { return model::Safetensors(bytes).get("w", {0}).values(); });
  std::ignore = guarded([&] { return judge::Adapter(bytes).is_fitted(); });
  if (const auto config = model::DebertaConfig::load(file_of(scratch() / "config.json", bytes)))
    std::ignore = config->position_row(600);
}

void receipts(std::string_view bytes) {
  static const PublicKey key = must(PublicKey::load(EVIGATE_SOURCE_DIR "/tests/samples/receipts/key.pub"));
  store::Checkpoint::open(bytes, key);
  if (const auto json = parse_strict_json(bytes)) store::find_fault(*json, key);
  std::ignore = read_receipt_file(file_of(scratch() / "receipt.json", bytes));
}

void judge_replies(std::string_view bytes) {
  static const http::Service service({"http://judge.invalid"}, "the judge");
  http::ChatReply reply(service, nullptr);
  reply.take(bytes);
  std::ignore = guarded([&] { return reply.finish(); });
  const std::array<std::string_view, 1> passages{"The fee is $14. 요금은 비싸다."};
  const Inquiry inquiry{.passages = passages};
  const std::array window{Evidence{0, {0, passages[0].size()}}};
  const std::array items{Statement{"It is free."}};
  const judge::Docket docket(judge::support_task(), inquiry, window, items);
  std::ignore = docket.read(bytes);
  std::ignore = docket.read(fmt::format(R"({{"c1_{}": {}}})", docket.digest().substr(0, 8), bytes));
}

void results(std::string_view bytes) {
  if (const auto run = load_run(file_of(scratch() / "run.jsonl", bytes)); run && !run->empty()) {
    render(compare_runs(*run, {run->begin() + 1, run->end()}), Format::html);
  }
}

using Target = void (*)(std::string_view);
constexpr auto targets = std::to_array<Target>({
    [](std::string_view bytes) { read_cases("a.json", bytes); },  // A
    [](std::string_view bytes) { read_cases("a.yaml", bytes); },
    [](std::string_view bytes) { read_cases("a.csv", bytes); },
    [](std::string_view bytes) { io::parse_literal(bytes, 1); },
    answer,  // E
    entities,
    index_files,
    queries,
    tokenizer_files,  // I
    model_files,
    receipts,
    judge_replies,
    results,  // M
    [](std::string_view bytes) {
      std::ignore = guarded([&] { return corpus::pieces_of({std::string(bytes), "a", "a", 1, true}, "text"); });
    },
});

}  // namespace
}  // namespace evigate

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view input(data, size);
  const std::size_t chosen = input.empty() ? SIZE_MAX : static_cast<std::size_t>(input[0] - 'A');
  // Left to choose, libFuzzer spends all its time on the largest parsers.
  static const auto only = evigate::environment("EVIGATE_FUZZ_TARGET");
  if (chosen >= evigate::targets.size() || (only && !input.starts_with(*only))) return -1;
  evigate::targets.at(chosen)(input.substr(1));
  return 0;
}

#ifndef EVIGATE_LIBFUZZER
/// Without libFuzzer it replays the inputs in a folder: the seeds, and all that fuzzing has found.
int main(int argc, char** argv) try {
  std::size_t replayed = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(std::span(argv, static_cast<std::size_t>(argc)).back())) {
    const std::string input = (std::ostringstream() << std::ifstream(entry.path(), std::ios::binary).rdbuf()).str();
    replayed += LLVMFuzzerTestOneInput(input.data(), input.size()) == 0 ? 1 : 0;
  }
  return replayed >= evigate::targets.size() ? 0 : 1;
} catch (...) {
  return 1;
}
#endif
