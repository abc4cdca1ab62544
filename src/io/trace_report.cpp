#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "evigate/answerer.hpp"
#include "evigate/io/trace.hpp"

namespace evigate {
namespace {

using Json = nlohmann::ordered_json;

std::string line_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json json_of(const TriggerDecision& decision) {
  Json counts = Json::array();
  for (const Tally& tally : decision.tallies) {
    Json& entry = counts.emplace_back(Json{{decision.is_question ? "entity" : "head", tally.head}});
    if (!decision.is_question)
      entry.update({{"relation", tally.relation}, {"tail", tally.tail.empty() ? Json() : Json(tally.tail)}});
    entry.update({{"count", tally.count ? Json(*tally.count) : Json()}, {"fired", tally.fired}});
  }
  Json json = {{"text", decision.text},
               {"retrieve", decision.retrieve},
               {"checked", decision.checked},
               {"counts", counts},
               {"queries", decision.queries}};
  if (decision.error) json["error"] = decision.error->describe();
  return json;
}

std::string tallies_of(const TriggerDecision& decision) {
  std::string out;
  for (const Tally& tally : decision.tallies) {
    const std::string count =
        tally.count ? fmt::format("{}{}", *tally.count, tally.fired || decision.is_question ? "" : "+") : "unknown";
    out += fmt::format("{:12}{} {}{}{}: {}\n", "", tally.fired ? '!' : ' ', printable(tally.head),
                       tally.tail.empty() ? "" : " with ", printable(tally.tail), count);
  }
  return out;
}

std::string queries_of(const std::vector<std::string>& queries) {
  std::string out;
  for (const std::string& query : queries) out += fmt::format("{:12}? {}\n", "", printable(query));
  return out;
}

}  // namespace

std::string decisions_to_json(const std::string& id, std::span<const TriggerDecision> decisions) {
  Json line = {{"id", id},
               {"retrieve_first", false},
               {"retrieve_again", false},
               {"entities", Json::array()},
               {"sentences", Json::array()},
               {"queries", Json::array()}};
  for (const TriggerDecision& decision : decisions) {
    if (decision.retrieve) line[decision.is_question ? "retrieve_first" : "retrieve_again"] = true;
    if (decision.is_question) line["entities"] = json_of(decision)["counts"];
    if (!decision.is_question) line["sentences"].push_back(json_of(decision));
    for (const std::string& query : decision.queries) line["queries"].push_back(query);
    if (const auto& error = decision.error) line["error"] = error->describe();
  }
  return line_of(line);
}

std::string decisions_to_text(const std::string& id, std::span<const TriggerDecision> decisions) {
  std::string out = printable(id) + '\n';
  for (const TriggerDecision& decision : decisions) {
    const char* calm = decision.checked ? "known" : "unchecked";
    out += fmt::format("  {:<10}{}\n", decision.retrieve ? "retrieve" : calm, printable(decision.text)) +
           tallies_of(decision);
    if (!decision.is_question) out += queries_of(decision.queries);
  }
  return out;
}

std::string to_json(const Answered& answered, const std::optional<AnswerScore>& score, double seconds, View view) {
  const Draft& draft = answered.draft;
  Json line = Json::parse(to_json(answered.result, answered.subject, view));
  if (view == View::operator_view || answered.result.may_ship()) line["answer"] = draft.answer;
  if (view == View::end_user) return line_of(line);
  line["question"] = answered.subject.question;
  for (const Passage& passage : draft.passages)
    line["contexts"].push_back({{"id", passage.id}, {"text", passage.text}});
  if (draft.passages.empty()) line["contexts"] = Json::array();
  line.update({{"retrievals", draft.retrievals},
               {"generations", draft.generations},
               {"tokens", draft.tokens},
               {"seconds", seconds}});
  if (score) line.update({{"exact_match", score->exact_match}, {"f1", score->f1}});
  for (const LoopStep& step : draft.steps) {
    Json& entry = line["trace"].emplace_back(Json{
        {"step", name_of(step.kind)}, {"text", step.text}, {"retrieved_with", step.queries}, {"added", step.added}});
    if (step.decision) entry["decision"] = json_of(*step.decision);
  }
  return line_of(line);
}

std::string to_text(const Answered& answered, View view, TextStyle style) {
  std::string out = to_text(answered.result, answered.subject, view, style);
  if (view == View::end_user)
    return out + (answered.result.may_ship() ? fmt::format("  {}\n", printable(answered.draft.answer)) : "");
  std::string trace;
  for (const LoopStep& step : answered.draft.steps) {
    trace += fmt::format("  {:<10}{}\n", name_of(step.kind), printable(step.text));
    if (step.decision) trace += tallies_of(*step.decision);
    trace += queries_of(step.queries);
    if (!step.added.empty())
      trace += fmt::format("{:12}+ {}\n", "", printable(fmt::format("{}", fmt::join(step.added, ", "))));
  }
  return out.insert(out.find('\n') + 1, trace);
}

}  // namespace evigate
