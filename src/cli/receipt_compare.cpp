// The commands that hold a receipt against another, or against its case.
#include <fmt/format.h>

#include <map>

#include "cli/receipt_refs.hpp"
#include "cli/session.hpp"
#include "evigate/evigate.hpp"
#include "evigate/replay.hpp"
#include "system/failure.hpp"

namespace evigate::cli {
namespace {

using Json = nlohmann::json;

Json json_of(const StoredReceipt& stored) {
  Json receipt = must(parse_strict_json(stored.receipts.generation.canonical));
  if (!is_sealed(receipt, "generation_receipt_id")) {
    throw Failure({ErrorCode::bad_input, "the receipt was changed", stored.receipts.generation.id,
                   "run `evigate receipt verify`"});
  }
  return receipt;
}

std::string listed(std::string_view label, const std::vector<std::string>& names) {
  return names.empty() ? "" : fmt::format("  {}: {}\n", label, fmt::join(names, ", "));
}

std::string diff_report(const Json& before, const Json& after, bool as_json) {
  const ReceiptDiff diff = diff_receipts(before, after);
  const Json id = after.value("question_id", Json());
  const std::array results{before.value("result", ""), after.value("result", "")};
  if (as_json) {
    return Json{{"question_id", id},
                {"changed", diff.changed},
                {"texts_changed", diff.texts_changed},
                {"not_comparable", diff.not_comparable},
                {"results", results}}
               .dump() +
           '\n';
  }
  return printable(fmt::format("{}: {} -> {}", id.dump(), results[0], results[1])) + '\n' +
         (diff.changed.empty() ? "  no condition changed\n" : listed("changed", diff.changed)) +
         listed("also differs", diff.texts_changed) +
         listed("not comparable, under different keys", diff.not_comparable);
}

/// The latest receipt for each case.
std::map<Json, Json> by_case(const std::vector<StoredReceipt>& stored) {
  std::map<Json, Json> receipts;
  for (const StoredReceipt& each : stored) {
    const Json receipt = json_of(each);
    receipts[receipt.value("question_id", Json())] = receipt;
  }
  return receipts;
}

std::string replay_report(const Case& subject, const std::string& id, const Replay& replayed, bool as_json) {
  const std::string_view result = name_of(replayed.result.outcome);
  if (as_json) {
    return Json{{"id", subject.id},
                {"receipt_id", id},
                {"reproduced", replayed.is_reproduced()},
                {"result", result},
                {"inputs_changed", replayed.inputs_changed},
                {"outcomes_changed", replayed.outcomes_changed},
                {"recorded_verdicts", replayed.used_recorded_verdicts},
                {"judge_changed", replayed.judge_changed}}
               .dump() +
           '\n';
  }
  const char* how = replayed.used_recorded_verdicts ? ", from recorded verdicts" : "";
  return fmt::format("{} {}: {}{}\n", replayed.is_reproduced() ? "reproduced" : "DIFFERS   ", printable(subject.id),
                     result, replayed.judge_changed ? ", with another judge" : how) +
         listed("not the receipt's", replayed.inputs_changed) + listed("came out otherwise", replayed.outcomes_changed);
}

/// Finds the receipt that a case most likely had: by id, then by question and answer, then the latest.
class ReceiptFinder {
 public:
  ReceiptFinder(std::vector<StoredReceipt> stored, const HmacKey& key) : stored_(std::move(stored)), key_(key) {
    for (std::size_t i = 0; i < stored_.size(); ++i) {
      const Json receipt = must(parse_strict_json(stored_[i].receipts.generation.canonical));
      const Json id = receipt.value("question_id", Json());
      const Json texts =
          Json::array({detail::value_at(receipt, "/question_hash"), detail::value_at(receipt, "/output/answer_hash"),
                       detail::value_at(receipt, "/context/bundle_hash")});
      for (const Json& name : {id, texts, Json::array({id, texts})}) latest_[name] = i;
    }
  }

  [[nodiscard]] const StoredReceipt* find(const Case& subject) const {
    const Json id = Redactor(subject, key_).id("question_id", subject.id);
    const Json texts = Json::array({key_.hash("question", subject.question), key_.hash("answer", subject.answer),
                                    bundle_hash(with_ids(subject.contexts))});
    for (const Json& name : {Json::array({id, texts}), texts, id}) {
      if (const auto found = latest_.find(name); found != latest_.end()) return &stored_[found->second];
    }
    return nullptr;
  }

  [[nodiscard]] const StoredReceipt* only() const { return stored_.size() == 1 ? stored_.data() : nullptr; }

 private:
  std::vector<StoredReceipt> stored_;
  const HmacKey& key_;
  std::map<Json, std::size_t> latest_;
};

}  // namespace

void receipt_diff(const Options& options, Session& session) {
  const std::vector<std::string>& given = options.files;
  const auto read = [&](std::size_t from_end) {
    return by_case(
        ReceiptRef(given.at(given.size() - from_end), given.size() == 3 ? given[0] : session.config().receipts.string())
            .read());
  };
  const auto before = read(2);
  const auto after = read(1);
  const bool as_json = options.format == "jsonl";
  if (before.size() == 1 && after.size() == 1)
    return session.write(diff_report(before.begin()->second, after.begin()->second, as_json));
  std::size_t paired = 0;
  for (const auto& [id, receipt] : after) {
    if (const auto earlier = before.find(id); earlier != before.end())
      session.write(diff_report(earlier->second, receipt, as_json));
    paired += before.count(id);
  }
  if (paired == 0) throw Failure({ErrorCode::bad_input, "no case id is in both", "", "name two receipts, as STORE/ID"});
  session.progress().say(fmt::format("{} paired, {} on one side only", counted(paired, "case"),
                                     before.size() + after.size() - (2 * paired)));
}

void receipt_replay(const Options& options, Session& session) {
  const HmacKey key = must(users_hmac_key(IfAbsent::fail));
  const ReceiptFinder finder(ReceiptRef(options.receipt.ref, session.config().receipts).read(), key);
  const std::optional<PublicKey> signer = session.trusted_key();
  Config config = session.config();
  config.receipts.clear();
  const Pipeline pipeline = must(make_pipeline(config));
  std::vector<Case> unmatched;
  std::size_t replays = 0;
  const auto run = [&](const StoredReceipt& stored, const Case& subject) -> Status {
    const Json receipt = must(parse_strict_json(stored.receipts.generation.canonical));
    // Recorded verdicts would let anyone's receipt reproduce itself.
    const bool needs_signature = stored.position || !stored.signature.empty() || receipt.contains("recorded_verdicts");
    ++replays;
    if (needs_signature && !(signer && stored.is_authentic(*signer))) {
      session.progress().say(fmt::format("evigate: {}: it was changed, or was not signed with this key",
                                         printable(stored.receipts.generation.id)));
      session.raise_exit_code(1);
      return Done{};
    }
    const auto replayed = replay(pipeline, key, receipt, subject);
    if (!replayed) return replayed.error();
    session.write(replay_report(subject, stored.receipts.generation.id, *replayed, options.format == "jsonl"));
    session.raise_exit_code(replayed->is_reproduced() ? 0 : 1);
    return Done{};
  };
  session.visit_cases({}, [&](const Case& subject) -> Status {
    if (const StoredReceipt* stored = finder.find(subject)) return run(*stored, subject);
    if (finder.only() == nullptr) return Error{ErrorCode::bad_input, "there is no receipt for this case"};
    if (unmatched.size() < 2) unmatched.push_back(subject);
    return Done{};
  });
  if (replays > 0 || unmatched.empty()) return;
  if (unmatched.size() > 1) throw Failure({ErrorCode::bad_input, "none of the cases is the receipt's"});
  must(run(*finder.only(), unmatched[0]));
}

}  // namespace evigate::cli
