#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "evigate/core/case_result.hpp"
#include "evigate/core/fingerprints.hpp"
#include "evigate/policy/authority.hpp"
#include "evigate/policy/clearance.hpp"
#include "evigate/ports/receipt_sink.hpp"
#include "evigate/receipt/canonical.hpp"
#include "evigate/receipt/redactor.hpp"

namespace evigate {

inline constexpr int receipt_format_version = 2;

/// What receipts record beyond the case and its result.
struct ReceiptFacts {
  std::map<std::string, Identity> plugins{};  ///< By role. It must hold `judge`.
  const Obligations* obligations = nullptr;
  std::int64_t access_policy_revision = 0;
  std::vector<AccessDecision> decisions{};
  nlohmann::json verdicts{};  ///< A judge's transcript, where it is not deterministic.
};

/// Gives the body its id, which is the SHA-256 of its canonical form without that id.
inline Result<Receipt> seal(nlohmann::json body, const char* id_field) {
  const auto unnamed = canonical_json(body);
  if (!unnamed) return unnamed.error();
  const std::string id = "sha256:" + sha256_hex(*unnamed);
  body[id_field] = id;
  return Receipt{id, *canonical_json(body)};
}

/// Whether a receipt's content gives the id that it states.
inline bool is_sealed(nlohmann::json receipt, const char* id_field) {
  if (!receipt.contains(id_field)) return false;
  const nlohmann::json stated = std::move(receipt[id_field]);
  receipt.erase(id_field);
  const auto unnamed = canonical_json(receipt);
  return unnamed && stated == "sha256:" + sha256_hex(*unnamed);
}

namespace detail {

class ReceiptWriter {
 public:
  using Json = nlohmann::json;
  ReceiptWriter(const Case& subject, const CaseResult& result, const ReceiptFacts& facts, const HmacKey& key)
      : case_(subject),
        result_(result),
        facts_(facts),
        key_(key),
        redact_(subject, key),
        time_(format_time(result.now)),
        scope_(redact_.secret("principal_scope", principal_scope(subject))) {}

  [[nodiscard]] Json context() const {
    Json receipt = start("ContextReceipt");
    receipt["status"] = name_of(result_.gates[Gate::context]);
    receipt["bundle_hash"] = result_.bundle_hash;
    receipt["actual_pack_revision"] = redact_.id("pack_revision", result_.pack_revision);
    receipt["expected_pack_revision"] =
        facts_.obligations == nullptr ? Json() : redact_.id("pack_revision", facts_.obligations->pack_revision);
    receipt["selected_refs"] = refs(result_.passage_ids);
    receipt["obligations_kept"] = receipt["obligations_lost"] = Json::array();
    if (facts_.obligations == nullptr) return receipt;
    std::set<std::string> kept;
    const Bundle bundle = with_ids(case_.contexts);
    for (const Passage& passage : bundle) {
      const auto is_loss = [&](const Finding& finding) {
        return finding.gate == Gate::context && finding.severity != Severity::note &&
               contains(finding.refs, passage.id);
      };
      if (std::ranges::none_of(result_.findings, is_loss)) kept.insert(passage.item_id());
    }
    for (const Obligation& obligation : facts_.obligations->required) {
      receipt[kept.contains(obligation.ref) ? "obligations_kept" : "obligations_lost"].push_back(
          {{"role", name_of(obligation.role)}, {"ref", redact_.id("ref", obligation.ref)}});
    }
    return receipt;
  }

  [[nodiscard]] Json authorization() const {
    Json receipt = start("AuthorizationReceipt");
    receipt["status"] = name_of(result_.gates[Gate::authorization]);
    receipt["principal_scope_hash"] = scope_;
    receipt["policy_revision"] = facts_.access_policy_revision;
    Json& decisions = receipt["decisions"] = Json::array();
    std::optional<Instant> expires;
    for (const AccessDecision& decision : facts_.decisions) {
      decisions.push_back({{"ref", key_.hash("ref", decision.ref)},
                           {"action", name_of(decision.action)},
                           {"decision", name_of(decision.reason)}});
      expires = earlier(expires, decision.expires);
    }
    receipt["expires"] = expires ? Json(format_time(*expires)) : Json();
    return receipt;
  }

  [[nodiscard]] Json generation(const std::string& context_id, const std::string& authorization_id) const {
    const GenerationConditions& given = case_.generation;
    Json receipt = start("GenerationFaithfulnessReceipt");
    const auto set = [&](const char* block, const char* field, Json value) {
      receipt[block][field] = std::move(value);
    };
    receipt["question_id"] = redact_.id("question_id", result_.id);
    receipt["question_hash"] = key_.hash("question", case_.question);
    receipt["other_inputs_hash"] = key_.hash("other_inputs", other_inputs(case_, facts_.obligations));
    receipt["result"] = name_of(result_.outcome);
    set("context", "bundle_hash", result_.bundle_hash);
    set("context", "compiler_receipt_id", context_id);
    set("context", "pack_revision", redact_.id("pack_revision", result_.pack_revision));
    set("context", "pack_hash", redact_.secret("pack", result_.pack_hash));
    set("authorization", "authorization_receipt_id", authorization_id);
    set("authorization", "principal_scope_hash", scope_);
    set("task", "knowledge_requirement", name_of(result_.policy.task_class));
    set("task", "class_was_inferred", result_.class_was_inferred);
    set("task", "authority_policy_version", redact_.version("policy_version", result_.policy.version));
    set("task", "authority_policy_hash", policy_hash(result_.policy));
    set("model", "model_id", redact_.model(given.model_id));
    set("model", "model_revision", redact_.version("model_revision", given.model_revision));
    set("prompt", "system_prompt_hash", redact_.secret("system_prompt", given.system_prompt));
    set("prompt", "template_version", redact_.version("template_version", given.template_version));
    set("generation", "temperature", given.temperature ? Json(*given.temperature) : Json());
    set("generation", "decoding_mode", redact_.version("decoding_mode", given.decoding_mode));
    set("output", "answer_hash", key_.hash("answer", case_.answer));
    std::set<std::string> cited;
    for (const ClaimResult& claim : result_.claims) cited.insert(claim.cited.begin(), claim.cited.end());
    set("output", "cited_refs", refs(cited));
    receipt["validation"] = validation();
    for (const Gate gate : all_of_enum<Gate>()) receipt["gates"][name_of(gate)] = name_of(result_.gates[gate]);
    for (const auto& [role, identity] : facts_.plugins) {
      Json& plugin = receipt["plugins"][role];
      plugin["name"] = identity.name;
      plugin["revision"] = identity.revision;
      plugin["configuration_hash"] = redact_.secret("configuration", identity.configuration);
    }
    for (const TriggerDecision& decision : case_.trigger_decisions)
      receipt["trigger"].push_back(trigger_entry(decision));
    if (!facts_.verdicts.is_null()) receipt["recorded_verdicts"] = facts_.verdicts;
    return receipt;
  }

 private:
  [[nodiscard]] Json start(const char* type) const {
    Json receipt;
    receipt["type"] = type;
    receipt["format_version"] = receipt_format_version;
    receipt["hmac_key_id"] = key_.id();
    receipt["checked_at"] = time_;
    return receipt;
  }

  template <class Ids>
  [[nodiscard]] Json refs(const Ids& ids) const {
    Json names = Json::array();
    for (const std::string& ref : ids) names.push_back(redact_.id("ref", ref));
    return names;
  }

  [[nodiscard]] Json trigger_entry(const TriggerDecision& decision) const {
    Json counts = Json::array();
    for (const Tally& tally : decision.tallies) {
      counts.push_back({{"head", redact_.secret("entity", tally.head)},
                        {"tail", redact_.secret("entity", tally.tail)},
                        {"count", tally.count ? Json(*tally.count) : Json()},
                        {"fired", tally.fired}});
    }
    return {{"stage", decision.is_question ? 1 : 2},
            {"text_hash", redact_.secret("sentence", decision.text)},
            {"retrieve", decision.retrieve},
            {"checked", decision.checked},
            {"counts", std::move(counts)}};
  }

  [[nodiscard]] Json validation() const {
    Json block;
    const std::string& family = facts_.plugins.at("judge").family;
    block["judge_family"] = family.empty() ? Json() : Json(family);
    block["human_sampled"] = case_.human_verdict.has_value();
    block["risk"] = result_.risk ? Json(rounded_risk(*result_.risk)) : Json();
    for (const Axis axis : all_of_enum<Axis>()) block[name_of(axis)] = name_of(result_.axes[axis]);
    std::set<std::string> codes;
    for (const Finding& finding : result_.findings) codes.insert(finding.code);
    block["finding_codes"] = codes;
    // No offsets: the length of a short answer would give it away.
    Json& verdicts = block["claim_verdicts"] = Json::array();
    for (const ClaimResult& claim : result_.claims) verdicts.push_back(name_of(claim.verdict));
    return block;
  }

  const Case& case_;
  const CaseResult& result_;
  const ReceiptFacts& facts_;
  const HmacKey& key_;
  Redactor redact_;
  std::string time_;
  Json scope_;
};

}  // namespace detail

inline Result<Receipts> make_receipts(const Case& subject, const CaseResult& result, const ReceiptFacts& facts,
                                      const HmacKey& key) {
  const detail::ReceiptWriter writer(subject, result, facts, key);
  auto context = seal(writer.context(), "compiler_receipt_id");
  auto authorization = context ? seal(writer.authorization(), "authorization_receipt_id") : context;
  auto generation =
      authorization ? seal(writer.generation(context->id, authorization->id), "generation_receipt_id") : authorization;
  if (!generation) return generation.error();
  return Receipts{*std::move(generation), *std::move(context), *std::move(authorization)};
}

}  // namespace evigate
