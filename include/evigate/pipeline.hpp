#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "evigate/core/case.hpp"
#include "evigate/core/case_result.hpp"
#include "evigate/gates/authorization.hpp"
#include "evigate/gates/context.hpp"
#include "evigate/gates/generation.hpp"
#include "evigate/gates/pack.hpp"
#include "evigate/policy/compiler.hpp"
#include "evigate/ports/receipt_sink.hpp"
#include "evigate/ports/task_classifier.hpp"
#include "evigate/receipt/receipt.hpp"
#include "evigate/receipt/transcript.hpp"
#include "evigate/settings.hpp"
#include "evigate/trigger/trigger.hpp"

namespace evigate {

struct Ports {
  std::shared_ptr<const Judge> judge{};
  std::shared_ptr<const ClaimExtractor> extractor{};
  std::shared_ptr<const InstructionScreen> screen{};
  std::shared_ptr<const TaskClassifier> classifier{};  ///< Needed only for the class `auto`.
  std::shared_ptr<const Authorizer> authorizer{};      ///< Without one, labels decide.
  std::shared_ptr<const Trigger> trigger{};            ///< With one, the corpus may cast doubt on general knowledge.
};

struct ReceiptOutput {
  HmacKey key;
  std::shared_ptr<const ReceiptSink> sink;
};

/// A result whose receipts are not yet stored.
struct Examined {
  CaseResult result;
  std::optional<Receipts> receipts{};
};

/// The four gates. Immutable once built; safe from many threads, and starts none.
class Pipeline {
 public:
  explicit Pipeline(Ports ports, Settings settings = {}, std::optional<ReceiptOutput> receipts = std::nullopt)
      : ports_(std::move(ports)),
        settings_(std::move(settings)),
        rules_(settings_.access),
        receipts_(std::move(receipts)) {}

  /// Decides whether the answer may ship. A failure is a result too, with the outcome `error`.
  /// The earlier of `until` and the configured deadline holds.
  [[nodiscard]] CaseResult check(const Case& subject, Deadline until = {}) const {
    Examined examined = examine(subject, until);
    store(std::array{&examined});
    return std::move(examined.result);
  }

  /// The first half of `check`, for callers that store many cases' receipts at once.
  [[nodiscard]] Examined examine(const Case& subject, Deadline until = {}) const {
    if (!ports_.judge || !ports_.extractor || !ports_.screen) {
      return {unreadable_case(
          subject.id, {ErrorCode::bad_input, "a pipeline needs a judge, a claim extractor and an instruction screen"},
          subject.expect)};
    }
    CaseResult result{.id = subject.id, .expected = subject.expect, .now = subject.now.value_or(current_time())};
    ReceiptFacts facts{.obligations = obligations_for(subject), .access_policy_revision = rules_.revision()};
    std::optional<RecordingJudge> recorder;
    if (receipts_ && !ports_.judge->identity().is_deterministic)
      recorder.emplace(*ports_.judge, receipts_->key, facts.verdicts);
    if (const Status status =
            run_gates(subject, recorder ? *recorder : *ports_.judge, std::min(until, deadline()), result, facts);
        !status) {
      return {unreadable_case(subject.id, status.error(), subject.expect)};
    }
    result.judge = ports_.judge->identity();
    if (!receipts_) return {std::move(result)};
    facts.plugins = plugins_used(subject, result);
    auto receipts = make_receipts(subject, result, facts, receipts_->key);
    if (!receipts) return {unreadable_case(subject.id, receipts.error(), subject.expect)};
    return {std::move(result), *std::move(receipts)};
  }

  /// The second half. Each result gets its receipt's id, or else becomes an `error`.
  void store(std::span<Examined* const> cases) const {
    std::vector<Receipts> all;
    for (Examined* each : cases) {
      if (!each->receipts) continue;
      each->result.receipt_id = each->receipts->generation.id;
      all.push_back(std::move(*each->receipts));
    }
    if (all.empty() || !receipts_) return;
    const Status status = receipts_->sink->store_all(all);
    for (Examined* each : cases) {
      if (status || !each->receipts) continue;
      each->result.receipt_id.clear();
      each->result.outcome = Outcome::error;
      each->result.error = status.error();
    }
  }

  /// What a principal may use: the pre-filter before ranking, and the re-check at disclosure.
  /// It points into this pipeline and the principal.
  [[nodiscard]] Clearance clearance(const Principal& principal, Instant now, const PackIndex* pack = nullptr) const {
    return {rules_, principal, settings_.pack ? settings_.pack.get() : pack, now, ports_.authorizer.get(), deadline()};
  }

  /// A bundle that passes the first three gates, from the case's pack, obligations and principal,
  /// with `retrieved` as the ranked candidates.
  [[nodiscard]] Result<CompiledBundle> compile(const Case& request, std::size_t budget_bytes) const {
    const PackIndex* pack = pack_for(request);
    if (pack == nullptr || !ports_.screen)
      return Error{ErrorCode::bad_input, "compiling needs a `pack` and an instruction screen"};
    const Instant now = request.now.value_or(current_time());
    const auto cleared = clearance_for(request, now);
    const Obligations* obligations = obligations_for(request);
    return compile_bundle({*pack, request.retrieved.value_or(std::vector<std::string>{}),
                           obligations == nullptr ? Obligations{} : *obligations, cleared ? &*cleared : nullptr,
                           *ports_.screen, now, budget_bytes});
  }

  /// The passages that the request's principal may have in a bundle. With no principal, those with no labels.
  [[nodiscard]] Result<Bundle> admit(const Case& request, Bundle passages) const {
    const auto cleared = clearance_for(request, request.now.value_or(current_time()));
    if (!cleared || !request.principal) {
      std::erase_if(passages, [&](const Passage& passage) {
        return ports_.authorizer || needs_principal(passage, pack_for(request));
      });
      return passages;
    }
    auto allowed = cleared->filter(std::move(passages));
    for (const Action action : request.principal->also_needs) {
      if (allowed) allowed = cleared->filter(*std::move(allowed), action);
    }
    return allowed;
  }

  [[nodiscard]] const Ports& ports() const { return ports_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }

  /// The configured deadline for a case that arrives now.
  [[nodiscard]] Deadline deadline() const {
    return settings_.deadline ? Deadline::after(*settings_.deadline) : Deadline{};
  }

 private:
  [[nodiscard]] const PackIndex* pack_for(const Case& subject) const {
    return (settings_.pack ? settings_.pack : subject.pack).get();
  }

  [[nodiscard]] const Obligations* obligations_for(const Case& subject) const {
    const auto& obligations = settings_.obligations ? settings_.obligations : subject.obligations;
    return obligations ? &*obligations : nullptr;
  }

  [[nodiscard]] std::optional<Clearance> clearance_for(const Case& subject, Instant now) const {
    if (!subject.principal) return std::nullopt;
    return clearance(*subject.principal, now, subject.pack.get());
  }

  [[nodiscard]] gates::CorpusCheck corpus_check(Deadline until) const {
    if (!ports_.trigger) return {};
    return [this, until](std::span<const std::string_view> sentences) {
      Discourse discourse;
      return ports_.trigger->after_sentences(sentences, discourse, until);
    };
  }

  /// What the pack knows of a passage overrides what the passage says of itself.
  static Bundle with_pack_facts(Bundle bundle, const PackIndex* pack) {
    for (Passage& passage : bundle) {
      const PackItem* item = pack == nullptr ? nullptr : pack->find(passage.item_id());
      if (item == nullptr) continue;
      if (!item->source_class.empty()) passage.source_class = item->source_class;
      if (passage.source.empty()) passage.source = item->source.uri;
      if (item->valid_from) passage.valid_from = item->valid_from;
      if (!item->scope.empty()) passage.scope = item->scope;
    }
    return bundle;
  }

  static std::vector<std::size_t> cited_passages(const std::vector<Claim>& claims) {
    std::set<std::size_t> cited;
    for (const Claim& claim : claims) {
      for (const Citation& citation : claim.citations) cited.insert(citation.passages.begin(), citation.passages.end());
    }
    return {cited.begin(), cited.end()};
  }

  Status choose_policy(const Case& subject, CaseResult& result) const {
    result.policy = settings_.policy_for(subject);
    if (const auto fault = find_policy_fault(result.policy))
      return Error{ErrorCode::bad_input, *fault, "task_knowledge_requirement"};
    result.class_was_inferred = result.policy.task_class == TaskClass::automatic;
    if (!result.class_was_inferred) return Done{};
    if (!ports_.classifier) return Error{ErrorCode::bad_input, "the class `auto` needs a task classifier"};
    const auto inferred = ports_.classifier->classify(subject.question, result.policy);
    if (!inferred) return inferred.error();
    result.policy.task_class = *inferred == TaskClass::automatic ? TaskClass::context_only : *inferred;
    return Done{};
  }

  Status run_gates(const Case& subject, const Judge& judge, Deadline until, CaseResult& result,
                   ReceiptFacts& facts) const {
    if (auto status = check_limits(subject); !status) return status;
    if (auto status = choose_policy(subject, result); !status) return status;
    const PackIndex* pack = pack_for(subject);
    const Obligations* obligations = obligations_for(subject);
    const Bundle given = with_ids(subject.contexts);
    const Bundle bundle = with_pack_facts(given, pack);
    const auto claims = ports_.extractor->extract({subject.answer, bundle, subject.citations});
    if (!claims) return claims.error();

    // Authorization runs first, because it decides what the judge may be shown.
    const auto cleared = clearance_for(subject, result.now);
    const Clearance* clearance = cleared ? &*cleared : nullptr;
    const auto authorization =
        cleared && subject.principal
            ? gates::check_authorization(*cleared, *subject.principal, bundle, cited_passages(*claims))
            : gates::check_anonymous_access(bundle, pack, ports_.authorizer != nullptr);
    const std::vector<bool>& withheld = authorization.withheld;
    const auto context =
        gates::ContextGate({given, withheld, pack, obligations, subject.retrieved, clearance, result.now, until}, judge,
                           *ports_.extractor, *ports_.screen)
            .check();
    auto generation = gates::check_generation(
        {subject, bundle, *claims, withheld, result.policy, result.class_was_inferred, context.must_abstain,
         obligations, pack, clearance, result.now, until, corpus_check(until)},
        judge, *ports_.extractor);
    record(Gate::pack, gates::check_pack(pack, bundle, result.now, *ports_.screen), result);
    record(Gate::context, context, result);
    record(Gate::authorization, authorization, result);
    record(Gate::generation, generation, result);
    result.outcome = outcome_of(result, generation.abstained);
    result.risk = generation.risk;
    result.axes = generation.axes;
    result.claims = std::move(generation.claims);
    facts.decisions = authorization.decisions;
    result.withheld = contains(withheld, true);
    result.bundle_hash = bundle_hash(given);
    result.access_hash = access_hash(subject, withheld);
    for (const Passage& passage : bundle) result.passage_ids.push_back(passage.id);
    if (pack != nullptr) {
      result.pack_revision = pack->pack().revision;
      result.pack_hash = pack->hash();
    }
    return Done{};
  }

  void record(Gate gate, const GateReport& report, CaseResult& result) const {
    result.gates[gate] = report.status;
    result.findings.insert(result.findings.end(), report.findings.begin(), report.findings.end());
    if (!result.error) result.error = report.error;
    if (report.status != GateStatus::skipped || !contains(settings_.require_gates, gate)) return;
    result.gates[gate] = GateStatus::unverified;
    result.findings.push_back(
        {.gate = gate,
         .code = "gate_required",
         .message = "the configuration requires this gate, but the case gives it nothing to check",
         .severity = Severity::unverified});
  }

  static Outcome outcome_of(const CaseResult& result, bool abstained) {
    if (result.error) return Outcome::error;
    if (contains(result.gates.values, GateStatus::fail)) return Outcome::reject;
    if (contains(result.gates.values, GateStatus::unverified)) return Outcome::unverified;
    return abstained ? Outcome::abstained : Outcome::accept;
  }

  [[nodiscard]] std::map<std::string, Identity> plugins_used(const Case& subject, const CaseResult& result) const {
    std::map<std::string, Identity> plugins = {{"judge", result.judge},
                                               {"claim_extractor", ports_.extractor->identity()},
                                               {"instruction_screen", ports_.screen->identity()}};
    if (result.class_was_inferred) plugins["task_classifier"] = ports_.classifier->identity();
    if (subject.principal) {
      plugins["authorizer"] =
          ports_.authorizer ? ports_.authorizer->identity() : Identity{"labels", std::to_string(rules_.revision())};
    }
    if (ports_.trigger) {
      plugins.insert({{"trigger", ports_.trigger->identity()},
                      {"entity_extractor", ports_.trigger->extractor().identity()},
                      {"corpus_counter", ports_.trigger->counter().identity()}});
    }
    return plugins;
  }

  Ports ports_;
  Settings settings_;
  AccessRules rules_;
  std::optional<ReceiptOutput> receipts_;
};

}  // namespace evigate
