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

int run_pack(const Options& options) {
  return Session::run(options, [&](Session& session) -> Status {
    for (const std::string& file : options.files) {
      const CaseResult result = audit(file);
      session.write(options.format == "jsonl" ? to_json(result, {}) + '\n' : to_text(result, {}));
      session.raise_exit_code(result.exit_code());
    }
    return Done{};
  });
}

int run_compile(const Options& options) {
  return Session::run(options, [&](Session& session) -> Status {
    const auto pipeline = make_pipeline(session.config());
    if (!pipeline) return pipeline.error();
    session.visit_cases({.needs_answer = false}, [&](const Case& request) -> Status {
      const auto compiled = pipeline->compile(request, options.budget);
      if (!compiled) return compiled.error();
      session.write(bundle_line(request, *compiled));
      session.raise_exit_code(compiled->obstacles.empty() ? 0 : 1);
      return Done{};
    });
    return Done{};
  });
}

int run_prompt(const Options& options) {
  return Session::run(options, [&](Session& session) -> Status {
    const auto print = [&](const Case& subject) -> Status {
      session.write(render_prompt(session.config().settings.policy_for(subject)));
      return Done{};
    };
    session.visit_cases({.needs_answer = false}, print);
    return options.files.empty() ? print({}) : Done{};
  });
}

}  // namespace evigate::cli
