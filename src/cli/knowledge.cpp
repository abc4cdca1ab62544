// The commands that work on packs and policies, and judge no answer.
#include <nlohmann/json.hpp>

#include "cli/session.hpp"
#include "evigate/evigate.hpp"
#include "evigate/io/report.hpp"
#include "evigate/policy/prompt.hpp"
#include "evigate/text/screen.hpp"

namespace evigate::cli {
namespace {

using Json = nlohmann::ordered_json;

CaseResult audit(const std::string& file) {
  const auto pack = load_pack(file);
  if (!pack) return unreadable_case(file, pack.error());
  GateReport report = gates::audit_pack(**pack, current_time(), *make_instruction_screen());
  CaseResult result{.id = file,
                    .outcome = report.status == GateStatus::pass ? Outcome::accept : Outcome::reject,
                    .findings = std::move(report.findings)};
  result.gates[Gate::pack] = report.status;
  return result;
}

std::string bundle_line(const Case& request, const CompiledBundle& compiled) {
  Json contexts = Json::array();
  for (const Passage& passage : compiled.bundle) {
    contexts.push_back({{"id", passage.id},
                        {"revision", passage.revision},
                        {"source_class", passage.source_class},
                        {"text", passage.text}});
  }
  const Json line = {{"id", request.id},
                     {"contexts", std::move(contexts)},
                     {"must_abstain", compiled.must_abstain},
                     {"obstacles", compiled.obstacles}};
  return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

void pack(const Options& options, Session& session) {
  for (const std::string& file : options.files) {
    const CaseResult result = audit(file);
    session.write(options.format == "jsonl" ? to_json(result, {}) + '\n' : to_text(result, {}));
    session.raise_exit_code(result.exit_code());
  }
}

void compile(const Options& options, Session& session) {
  const auto pipeline = must(make_pipeline(session.config()));
  session.visit_cases({.needs_answer = false}, [&](const Case& request) -> Status {
    const auto compiled = pipeline.compile(request, options.budget);
    if (!compiled) return compiled.error();
    session.write(bundle_line(request, *compiled));
    session.raise_exit_code(compiled->obstacles.empty() ? 0 : 1);
    return Done{};
  });
}

void prompt(const Options& options, Session& session) {
  const auto print = [&](const Case& subject) -> Status {
    session.write(render_prompt(session.config().settings.policy_for(subject)));
    return Done{};
  };
  session.visit_cases({.needs_answer = false}, print);
  if (options.files.empty()) must(print({}));
}

}  // namespace evigate::cli
