// The commands that reach the judge without the gates.
#include <nlohmann/json.hpp>

#include "cli/session.hpp"
#include "evigate/judge/training.hpp"

namespace evigate::cli {
namespace {

using Json = nlohmann::ordered_json;

Error cannot_tell() {
  return {ErrorCode::bad_input, "this judge has no head for that question", "", "use a model with a fitted adapter"};
}

Result<Json> assess_answerability(const Judge& judge, const Inquiry& inquiry) {
  const auto found = judge.answerability(inquiry);
  if (!found) return found.error();
  const std::optional<Answerability>& verdict = *found;
  if (!verdict) return cannot_tell();
  return Json{{"answerable", verdict->answerable}, {"certain", verdict->certain}, {"likelihood", verdict->likelihood}};
}

Result<Json> assess_conflicts(const Judge& judge, const Inquiry& inquiry, const Bundle& bundle) {
  const auto found = judge.find_conflicts(inquiry);
  if (!found) return found.error();
  const std::optional<std::vector<Conflict>>& conflicts = *found;
  if (!conflicts) return cannot_tell();
  Json listed = Json::array();
  for (const Conflict& conflict : *conflicts) {
    if (!conflict.is_likely) continue;
    listed.push_back({{"refs", Json::array({bundle[conflict.first.passage].id, bundle[conflict.second.passage].id})},
                      {"likelihood", conflict.likelihood}});
  }
  return Json{{"likelihood", conflicts->empty() ? 0 : conflicts->front().likelihood}, {"conflicts", std::move(listed)}};
}

}  // namespace

void assess(const Options& options, Session& session) {
  const auto judge = make_judge(session.config().judge);
  session.visit_cases({.needs_answer = false}, [&](const Case& subject) -> Status {
    const auto passages = texts_of(subject.contexts);
    const Inquiry inquiry{subject.question, passages};
    const auto found = options.head == "conflict" ? assess_conflicts(*judge, inquiry, with_ids(subject.contexts))
                                                  : assess_answerability(*judge, inquiry);
    if (!found) return found.error();
    Json line = {{"id", subject.id}};
    line.update(*found);
    session.write(line.dump() + '\n');
    return Done{};
  });
}

void prepare(const Options& options, Session& session) {
  const auto inputs = must(TrainingInputs::open(session.config().judge.model, session.config().judge.hub));
  session.write(inputs.describe() + '\n');
  session.visit_cases({}, [&](Case example) -> Status {
    example.contexts = with_ids(std::move(example.contexts));
    const auto line = inputs.prepare(example, options.head);
    if (!line) return line.error();
    session.write(*line + '\n');
    return Done{};
  });
}

}  // namespace evigate::cli
