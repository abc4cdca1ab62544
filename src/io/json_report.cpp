#include <map>
#include <nlohmann/json.hpp>

#include "evigate/core/fingerprints.hpp"
#include "evigate/io/report.hpp"
#include "evigate/policy/authority.hpp"
#include "evigate/policy/disclosure.hpp"

namespace evigate {
namespace {

using Json = nlohmann::ordered_json;

Json risk_of(std::optional<double> risk) { return risk ? Json(rounded_risk(*risk)) : Json(); }

void set_if_given(Json& object, const char* key, const std::string& value) {
  if (!value.empty()) object[key] = value;
}

void set_span(Json& object, Span span, const CodePointIndex& code_points) {
  object["start"] = code_points(span.start);
  object["end"] = code_points(span.end);
}

Json claims_of(const CaseResult& result, const Case& subject, const CodePointIndex& answer) {
  std::map<std::size_t, CodePointIndex> passages;
  Json claims = Json::array();
  for (const ClaimResult& claim : result.claims) {
    Json& entry = claims.emplace_back();
    set_span(entry, claim.span, answer);
    entry.update({{"verdict", name_of(claim.verdict)},
                  {"risk", risk_of(claim.risk)},
                  {"cited", claim.cited},
                  {"evidence", Json::array()}});
    for (const Evidence& evidence : claim.evidence) {
      Json& place = entry["evidence"].emplace_back(Json{{"ref", result.passage_ids.at(evidence.passage)}});
      set_span(place, evidence.span,
               passages.try_emplace(evidence.passage, subject.contexts.at(evidence.passage).text).first->second);
    }
    set_if_given(entry, "reason", claim.reason);
    set_if_given(entry, "source_role", claim.source_role);
  }
  return claims;
}

Json findings_of(const CaseResult& result, const CodePointIndex& answer) {
  Json findings = Json::array();
  for (const Finding& finding : result.findings) {
    Json& entry = findings.emplace_back(
        Json{{"gate", name_of(finding.gate)}, {"code", finding.code}, {"severity", name_of(finding.severity)}});
    if (finding.claim) entry["claim"] = *finding.claim;
    if (finding.span) set_span(entry, *finding.span, answer);
    entry["message"] = finding.message;
    if (!finding.refs.empty()) entry["refs"] = finding.refs;
    if (finding.kind) entry["kind"] = name_of(*finding.kind);
    set_if_given(entry, "stage", finding.stage);
    if (!finding.queries.empty()) entry["queries"] = finding.queries;
  }
  return findings;
}

/// What pairs this result with another run's, and what may differ between them.
void add_conditions(Json& line, const CaseResult& result, const Case& subject) {
  line["id_source"] = subject.id_is_position ? "position" : "given";
  if (result.bundle_hash.empty() && subject.contexts.empty()) return;
  line["question_hash"] = "sha256:" + sha256_hex(subject.question);
  line["bundle_hash"] = result.bundle_hash.empty() ? bundle_hash(with_ids(subject.contexts)) : result.bundle_hash;
  if (result.bundle_hash.empty()) return;
  line["access_hash"] = result.access_hash;
  set_if_given(line, "pack_hash", result.pack_hash);
  line["judge"] = {{"name", result.judge.name},
                   {"revision", result.judge.revision},
                   {"configuration_hash", sha256_hex(result.judge.configuration).substr(0, 16)}};
  if (subject.human_verdict) line["human_sampled"] = true;
  set_if_given(line, "pack_revision", result.pack_revision);
  Json& task = line["task"] = {{"class", name_of(result.policy.task_class)},
                               {"inferred", result.class_was_inferred},
                               {"policy_hash", policy_hash(result.policy)}};
  set_if_given(task, "policy_version", result.policy.version);
  const GenerationConditions& given = subject.generation;
  Json& generation = line["generation"] = Json::object();
  set_if_given(generation, "model_id", given.model_id);
  set_if_given(generation, "model_revision", given.model_revision);
  if (!given.system_prompt.empty()) generation["system_prompt_hash"] = "sha256:" + sha256_hex(given.system_prompt);
  set_if_given(generation, "template_version", given.template_version);
  if (given.temperature) generation["temperature"] = *given.temperature;
  set_if_given(generation, "decoding_mode", given.decoding_mode);
}

std::string write(const CaseResult& result, const Case& subject, View view) {
  const CodePointIndex answer(subject.answer);
  Json line = {{"id", result.id}, {"result", name_of(result.outcome)}, {"risk", risk_of(result.risk)}};
  if (view == View::operator_view) {
    for (const Gate gate : all_of_enum<Gate>()) line["gates"][name_of(gate)] = name_of(result.gates[gate]);
    for (const Axis axis : all_of_enum<Axis>()) line["axes"][name_of(axis)] = name_of(result.axes[axis]);
  }
  line["claims"] = claims_of(result, subject, answer);
  line["findings"] = findings_of(result, answer);
  if (result.error) {
    line["error"] = {{"code", result.error->code == ErrorCode::bad_input ? "bad_input" : "dependency"},
                     {"message", result.error->describe()}};
  }
  if (result.expected) line["expect"] = name_of(*result.expected);
  if (view == View::operator_view) {
    if (!result.id.empty() || !result.bundle_hash.empty()) add_conditions(line, result, subject);
    set_if_given(line, "receipt_id", result.receipt_id);
  }
  std::string text = line.dump(-1, ' ', false, Json::error_handler_t::replace);
  // Other fields may hold anything, a withheld passage's text included.
  if (view == View::operator_view && !subject.extra.empty() && !result.withheld && !result.error) {
    text.insert(text.size() - 1, ",\"extra\":" + subject.extra);
  }
  return text;
}

}  // namespace

std::string json_string(std::string_view words) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(words, is_plain)) return fmt::format("\"{}\"", words);
  return Json(words).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_json(const CaseResult& result, const Case& subject, View view) {
  return view == View::end_user ? write(for_end_user(result), subject, view) : write(result, subject, view);
}

}  // namespace evigate
