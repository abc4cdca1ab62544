// Opens the library's inner parts to the tests and benchmarks that hold them against Python peers.
// It reads one JSON value a line, and writes one.
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "evigate/corpus/index.hpp"
#include "evigate/evigate.hpp"
#include "evigate/io/cases.hpp"
#include "evigate/model/hub.hpp"
#include "evigate/policy/clearance.hpp"
#include "evigate/receipt/canonical.hpp"
#include "evigate/store/audit.hpp"
#include "evigate/store/receipts.hpp"
#include "io/blocks.hpp"
#include "io/parsers.hpp"
#include "model/encoder.hpp"
#include "model/tagger.hpp"
#include "model/tokenizer.hpp"
#include "store/formats.hpp"

namespace evigate {
namespace {

using Json = nlohmann::json;

std::filesystem::path model_file(const std::string& model, std::string_view name) {
  return must(fetch_model_file(model, name, HubOptions::from_environment())).path;
}

template <class Answer>
void answer_lines(Answer answer) {
  for (std::string line; std::getline(std::cin, line);) std::cout << Json(answer(line)).dump() << '\n' << std::flush;
}

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void tokenize(const std::string& model) {
  const auto tokenizer = must(model::Tokenizer::load(model_file(model, "tokenizer.json")));
  answer_lines([&](const std::string& line) {
    const std::string text = Json::parse(line);
    Json tokens = Json::array();
    for (const model::Token& token : tokenizer.encode(text)) tokens.push_back({token.id, token.span.of(text)});
    return tokens;
  });
}

void tag(const std::string& model) {
  const model::Tagger tagger(model, HubOptions::from_environment(), 1);
  answer_lines([&](const std::string& line) {
    const std::string text = Json::parse(line);
    const auto mentions = tagger.tag(std::array<std::string_view, 1>{text}, {});
    std::vector<std::string_view> names;
    for (const model::Mention& mention : mentions.at(0)) names.push_back(mention.span.of(text));
    return Json(names);
  });
}

void infer(const std::string& model, bool exact) {
  const auto config = must(model::DebertaConfig::load(model_file(model, "config.json")));
  const auto encoder = must(model::Encoder::load(config, model_file(model, "model.safetensors"), {.exact = exact}));
  answer_lines([&](const std::string& line) {
    model::Sequence sequence{.ids = Json::parse(line), .marks = {}, .read_from = 1};
    sequence.marks.resize(sequence.ids.size());
    return must(encoder.run(std::array<const model::Sequence*, 1>{&sequence}, {})).at(0).logits;
  });
}

/// The seconds that each line's queries take on one thread, in batches of the given size.
void time_counts(const std::string& folder) {
  const auto counter = must(open_index({.folders = {folder}}));
  answer_lines([&](const std::string& line) {
    const Json job = Json::parse(line);
    std::vector<CountQuery> queries;
    for (const std::string query : job["queries"])
      queries.push_back({parse_clauses(query), job["window"], job.value("enough", count_all)});
    const std::size_t batch = job["batch"];
    std::vector<std::uint64_t> counts;
    const auto started = std::chrono::steady_clock::now();
    for (std::span rest = queries; !rest.empty(); rest = rest.subspan(std::min(batch, rest.size()))) {
      for (auto& count : counter->count(rest.first(std::min(batch, rest.size())), {}))
        counts.push_back(must(std::move(count)).value);
    }
    return Json{{"seconds", seconds_since(started)}, {"counts", counts}};
  });
}

/// Verifies a proof, or gives the root of some leaves or a DSSE encoding. Bytes are in base64.
Json apply_vector(const std::string& line) {
  const Json vector = Json::parse(line);
  const auto bytes = [](const Json& text) {
    return text.is_null() ? "" : from_base64(text.get<std::string>()).value_or("");
  };
  std::vector<merkle::Hash> hashes;
  for (const Json& hash : vector.value("proof", Json())) hashes.push_back(bytes(hash));
  if (vector.contains("leafIdx"))
    return merkle::verify_inclusion(vector["leafIdx"], vector["treeSize"], bytes(vector["leafHash"]), hashes,
                                    bytes(vector["root"]));
  if (vector.contains("size1"))
    return merkle::verify_consistency(vector["size1"], vector["size2"], hashes, bytes(vector["root1"]),
                                      bytes(vector["root2"]));
  if (vector.contains("payload")) return store::pae(vector["payloadType"].get<std::string>(), bytes(vector["payload"]));
  merkle::Frontier tree;
  for (const Json& leaf : vector["leaves"]) tree.append(merkle::leaf_hash(bytes(leaf)));
  return to_hex(tree.root());
}

/// The seconds that it takes to issue, sign and log a case's receipts `count` times, and to prove the last.
Json time_receipts(const std::string& line) {
  const Json job = Json::parse(line);
  const std::string folder = job["folder"];
  const Case subject = read_json_case(job["case"].dump()).subject;
  CaseResult result = must(make_pipeline({.judge = {.model = "rules"}})).check(subject);
  const HmacKey key = must(users_hmac_key());
  const auto sink = must(open_receipt_folder(folder));
  const ReceiptFacts facts{.plugins = {{"judge", result.judge}}};
  std::vector<Receipts> batch;
  auto started = std::chrono::steady_clock::now();
  for (std::size_t done = 0; done < job["count"]; done += batch.size()) {
    batch.clear();
    while (batch.size() < job["batch"]) {
      result.now += std::chrono::seconds(1);
      batch.push_back(must(make_receipts(subject, result, facts, key)));
    }
    must(sink->store_all(batch));
  }
  Json times = {{"seconds", seconds_since(started)}};
  const ReceiptReader reader = must(ReceiptReader::open(folder));
  constexpr int proofs = 200;
  started = std::chrono::steady_clock::now();
  for (int i = 0; i < proofs; ++i) {
    must(reader.for_each(batch.back().generation.id.substr(7),
                         [&](const StoredReceipt& stored) { must(reader.inclusion_proof(stored)); }));
  }
  times["proof_seconds"] = seconds_since(started) / proofs;
  return times;
}

/// Every principal's decision on every item of a pack, for each action, and the seconds that took.
Json authorize(const std::string& line) {
  const std::string name = "world";
  io::Node root;
  io::TreeBuilder builder(name, false, [&](io::Node&& node) { root = std::move(node); });
  io::parse_json(line, nullptr, 1, builder);
  const io::Block world({root, name, ""}, {"access_policy", "pack", "principals", "now", "actions"});
  const auto started = std::chrono::steady_clock::now();
  const AccessRules rules(io::read_access_policy(world.require("access_policy")));
  const PackIndex pack(io::read_pack(world.require("pack")));
  std::vector<Resource> resources;
  for (const PackItem& item : pack.pack().items) resources.push_back({&item.id});
  std::string decisions;
  for (const Principal& principal : world.list("principals", io::read_principal)) {
    const Clearance clearance(rules, principal, &pack, world.require("now").time());
    for (const Action action : world.list("actions", &io::Field::choice<Action>)) {
      for (const AccessReason reason : must(clearance.decide(resources, action)))
        decisions += reason == AccessReason::allowed ? '1' : '0';
    }
  }
  return {{"decisions", decisions}, {"seconds", seconds_since(started)}};
}

}  // namespace
}  // namespace evigate

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv, std::next(argv, argc));
  const std::string& job = arguments.at(1);
  if (job == "tokenize") {
    evigate::tokenize(arguments.at(2));
  } else if (job == "exact" || job == "fast") {
    evigate::infer(arguments.at(2), job == "exact");
  } else if (job == "tag") {
    evigate::tag(arguments.at(2));
  } else if (job == "vector") {
    evigate::answer_lines(evigate::apply_vector);
  } else if (job == "receipts") {
    evigate::answer_lines(evigate::time_receipts);
  } else if (job == "check") {
    const evigate::Pipeline pipeline = must(evigate::make_pipeline());
    evigate::answer_lines([&](const std::string& line) {
      return name_of(pipeline.check(evigate::read_json_case(line).subject).outcome);
    });
  } else if (job == "count") {
    evigate::time_counts(arguments.at(2));
  } else if (job == "authorize") {
    evigate::answer_lines(evigate::authorize);
  } else {
    evigate::answer_lines(
        [](const std::string& line) { return evigate::must(evigate::canonical_json(nlohmann::json::parse(line))); });
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
