#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <string_view>

#include "evigate/core/case.hpp"
#include "evigate/core/case_result.hpp"
#include "evigate/policy/authority.hpp"
#include "evigate/ports/identity.hpp"
#include "evigate/receipt/canonical.hpp"
#include "evigate/receipt/keyed_hash.hpp"

namespace evigate {

inline constexpr int receipt_format_version = 1;

/// Plain, so that runs on different machines pair up. Whoever holds the exact bundle can confirm it.
inline std::string bundle_hash(const Bundle& bundle) {
  Digest digest;
  for (const Passage& passage : bundle) {
    digest.add_field(passage.id).add_field(passage.revision).add_field(passage.source_class).add_field(passage.text);
  }
  return "sha256:" + digest.hex();
}

inline double rounded_risk(double risk) { return std::round(risk * 1e4) / 1e4; }

/// A GenerationFaithfulnessReceipt in canonical form.
struct Receipt {
  std::string id;
  std::string canonical;
};

namespace detail {

class ReceiptWriter {
 public:
  using Json = nlohmann::json;
  ReceiptWriter(const Case& subject, const CaseResult& result, const HmacKey& key)
      : case_(subject), result_(result), key_(key) {}

  [[nodiscard]] Json write(const std::map<std::string, Identity>& plugins) const {
    const GenerationConditions& conditions = case_.generation;
    Json receipt = {
        {"type", "GenerationFaithfulnessReceipt"},
        {"format_version", receipt_format_version},
        {"hmac_key_id", key_.id()},
        {"question_id", name("question_id", result_.id)},
        {"question_hash", key_.hash("question", case_.question)},
        {"checked_at", format_time(result_.now)},
        {"result", name_of(result_.outcome)},
        {"context",
         {{"bundle_hash", result_.bundle_hash},
          {"compiler_receipt_id", nullptr},
          {"pack_revision", name("pack_revision", result_.pack_revision)},
          {"pack_hash", secret("pack", result_.pack_hash)}}},
        {"authorization", {{"authorization_receipt_id", nullptr}, {"principal_scope_hash", principal_scope()}}},
        {"task",
         {{"knowledge_requirement", name_of(result_.policy.task_class)},
          {"class_was_inferred", result_.class_was_inferred},
          {"authority_policy_version", plain(result_.policy.version)},
          {"authority_policy_hash", policy_hash(result_.policy)}}},
        {"model", {{"model_id", model_id()}, {"model_revision", plain(conditions.model_revision)}}},
        {"prompt",
         {{"system_prompt_hash", secret("system_prompt", conditions.system_prompt)},
          {"template_version", plain(conditions.template_version)}}},
        {"generation",
         {{"temperature", conditions.temperature ? Json(*conditions.temperature) : Json()},
          {"decoding_mode", plain(conditions.decoding_mode)}}},
        {"output", {{"answer_hash", key_.hash("answer", case_.answer)}, {"cited_refs", cited_refs()}}},
        {"validation", validation(plugins.at("judge"))}};
    for (const Gate gate : all_of_enum<Gate>()) receipt["gates"][name_of(gate)] = name_of(result_.gates[gate]);
    for (const auto& [role, identity] : plugins) {
      receipt["plugins"][role] = {{"name", identity.name},
                                  {"revision", identity.revision},
                                  {"configuration_hash", secret("configuration", identity.configuration)}};
    }
    return receipt;
  }

 private:
  static Json plain(const std::string& text) { return text.empty() ? Json() : Json(text); }
  [[nodiscard]] Json secret(std::string_view label, const std::string& text) const {
    return text.empty() ? Json() : Json(key_.hash(label, text));
  }

  /// An id stays readable only if it cannot be a path, a sentence or a name from the case.
  [[nodiscard]] Json name(std::string_view label, const std::string& id) const {
    const bool is_plain =
        id.size() <= 64 && std::ranges::all_of(id, [](char c) {
          return (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
        });
    const auto holds = [&](const std::string& text) {
      return !text.empty() && ascii_lower(id).find(ascii_lower(text)) != std::string::npos;
    };
    const auto& principal = case_.principal;
    const bool tells =
        id == case_.question ||
        (principal && (holds(principal->tenant) || holds(principal->id.substr(principal->id.find(':') + 1))));
    return is_plain && !tells ? plain(id) : secret(label, id);
  }

  /// A self-hosted model is often named by its folder.
  [[nodiscard]] Json model_id() const {
    const std::string& id = case_.generation.model_id;
    const bool is_path = id.find_first_of("/.~") == 0 || id.find('\\') != std::string::npos;
    return is_path ? secret("model_id", id) : plain(id);
  }

  [[nodiscard]] Json principal_scope() const {
    if (!case_.principal) return nullptr;
    const Principal& principal = *case_.principal;
    Json scope = {principal.id, principal.tenant, std::set(principal.groups.begin(), principal.groups.end()),
                  principal.task};
    if (principal.grant)
      scope.push_back(
          {principal.grant->agent, principal.grant->task, principal.grant->resources, principal.grant->actions});
    return key_.hash("principal_scope", scope.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  [[nodiscard]] Json cited_refs() const {
    std::set<std::string> refs;
    for (const ClaimResult& claim : result_.claims) refs.insert(claim.cited.begin(), claim.cited.end());
    Json names = Json::array();
    for (const std::string& ref : refs) names.push_back(name("ref", ref));
    return names;
  }

  [[nodiscard]] Json validation(const Identity& judge) const {
    Json block = {{"judge_family", plain(judge.family)},
                  {"human_sampled", false},
                  {"risk", result_.risk ? Json(rounded_risk(*result_.risk)) : Json()}};
    for (const Axis axis : all_of_enum<Axis>()) block[name_of(axis)] = name_of(result_.axes[axis]);
    std::set<std::string> codes;
    for (const Finding& finding : result_.findings) codes.insert(finding.code);
    block["finding_codes"] = codes;
    return block;
  }

  const Case& case_;
  const CaseResult& result_;
  const HmacKey& key_;
};

}  // namespace detail

/// The receipt's id is the SHA-256 of its canonical form without that id. `plugins` maps each
/// port's role to its identity, and must hold `judge`.
inline Result<Receipt> make_receipt(const Case& subject, const CaseResult& result,
                                    const std::map<std::string, Identity>& plugins, const HmacKey& key) {
  nlohmann::json body = detail::ReceiptWriter(subject, result, key).write(plugins);
  const auto unnamed = canonical_json(body);
  if (!unnamed) return unnamed.error();
  const std::string id = "sha256:" + sha256_hex(*unnamed);
  body["generation_receipt_id"] = id;
  return Receipt{id, *canonical_json(body)};
}

}  // namespace evigate
