#include "evigate/eval/experiment.hpp"

#include <fmt/core.h>

#include <set>

#include "eval/conditions.hpp"
#include "eval/extra_fields.hpp"
#include "eval/journal.hpp"
#include "evigate/evigate.hpp"
#include "evigate/http/chat.hpp"

namespace evigate {
namespace eval {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

struct Way {
  const char* name;
  const char* description;
  Written (*write)(const Attempt&);
};

/// G and H judge the answers of this one.
constexpr Way under_policy{"C", "prompt with the task's class and authority rules", write_under_policy};
constexpr auto ways =
    std::to_array<Way>({{"A", "plain prompt", write_plainly},
                        {"B", "evidence-first prompt", write_evidence_first},
                        under_policy,
                        {"D-boost", "the context's tokens boosted", write_with_boost},
                        {"D-contrast", "decoding contrasted with and without the context", write_with_contrast},
                        {"E", "attention or latent intervention", write_plainly},
                        {"F", "from memory, from evidence, then merged", write_and_merge},
                        {"G", "C's answers under an independent judge", nullptr},
                        {"H", "C's answers under a judge of the generator's family", nullptr}});

struct Probe {
  Case subject;
  std::string name;
  std::string digest;
};

class Experiment {
 public:
  Experiment(const ExperimentPlan& plan, const Config& config, std::function<void(std::string_view)> progress)
      : plan_(plan),
        config_(config),
        progress_(std::move(progress)),
        pipeline_(must(make_pipeline(config))),
        journal_(plan.folder) {
    const Endpoint& endpoint = plan.generator.url.empty() ? config.generator : plan.generator;
    if (!is_url(endpoint.url))
      throw Failure(
          {ErrorCode::bad_input, "there is no generator", "", "give the plan a `generator`, or give --generator"});
    endpoint_ = endpoint;
    generator_ = make_generator(endpoint);
    read_probes();
  }

  ExperimentSummary run() && {
    summary_.cases = probes_.size();
    for (const Way& way : ways) {
      if (!contains(plan_.conditions, *way.name)) continue;
      ConditionSummary condition{way.name, way.description};
      try {
        run_condition(way, condition);
      } catch (const Unsupported& reason) {
        condition = {way.name, way.description, reason.what()};
      }
      summary_.conditions.push_back(std::move(condition));
    }
    return std::move(summary_);
  }

 private:
  /// Fixtures that differ only in their answers are one probe.
  void read_probes() {
    std::set<std::string> seen;
    CaseReader reader({.needs_answer = false, .needs_contexts = true});
    const auto add = [&](CaseRow row) {
      if (row.error) throw Failure(*row.error);
      Case& subject = row.subject;
      subject.contexts = with_ids(std::move(subject.contexts));
      subject.citations.clear();
      subject.expect.reset();
      if (trimmed(subject.question).empty()) throw Failure({ErrorCode::bad_input, "it has no `question`", row.place});
      if (must(pipeline_.admit(subject, subject.contexts)).size() < subject.contexts.size()) {
        throw Failure({ErrorCode::bad_input,
                       "its bundle holds a passage that its principal may not read, and that may go to no generator",
                       row.place});
      }
      const Settings& settings = pipeline_.settings();
      const auto& obligations = settings.obligations ? settings.obligations : subject.obligations;
      const auto& pack = settings.pack ? settings.pack : subject.pack;
      const std::string digest = Digest()
                                     .add_field(subject.question)
                                     .add(bundle_hash(subject.contexts))
                                     .add(policy_hash(settings.policy_for(subject)))
                                     .add(other_inputs(subject, obligations ? &*obligations : nullptr))
                                     .add_field(principal_scope(subject))
                                     .add(pack ? pack->hash() : "")
                                     .hex();
      const auto names = ExtraFields(subject.extra).texts("probe");
      std::string name = names.empty() ? fs::path(row.place.substr(0, row.place.rfind(':'))).stem().string() : names[0];
      if (seen.insert(digest).second) probes_.push_back({std::move(subject), std::move(name), digest});
    };
    for (const fs::path& path : plan_.cases) reader.read(path, add);
  }

  [[nodiscard]] Pipeline judging_pipeline(char letter) const {
    Config config = config_;
    if (letter == 'G' && !plan_.independent_judge.url.empty()) config.judge.use(plan_.independent_judge);
    if (letter == 'H') config.judge.use(plan_.same_family_judge.url.empty() ? endpoint_ : plan_.same_family_judge);
    const Pipeline pipeline =
        letter == 'G' && plan_.independent_judge.url.empty() ? pipeline_ : must(make_pipeline(config));
    const std::string family = pipeline.ports().judge->identity().family;
    const bool shares_family = (letter == 'H' && plan_.same_family_judge.url.empty()) ||
                               (!family.empty() && family == generator_->identity().family);
    if (shares_family != (letter == 'H'))
      throw Unsupported(shares_family ? "the judge is of the generator's family"
                                      : "the judge is not of the generator's family");
    return pipeline;
  }

  [[nodiscard]] std::multimap<std::string, std::string> recorded_answers() const {
    std::multimap<std::string, std::string> answers;
    CaseReader({.needs_answer = false}).read(plan_.intervention_answers, [&](CaseRow row) {
      if (row.error) throw Failure(*row.error);
      answers.emplace(row.subject.id, std::move(row.subject.answer));
    });
    return answers;
  }

  /// Who writes a condition's answers, and who judges them.
  struct Setup {
    Way way;
    std::shared_ptr<const Generator> generator;
    Identity writer;
    Pipeline pipeline;
    std::optional<std::multimap<std::string, std::string>> recorded{};
  };

  [[nodiscard]] Setup set_up(const Way& way) const {
    if (way.write == nullptr) return {under_policy, generator_, generator_->identity(), judging_pipeline(*way.name)};
    if (*way.name != 'E') return {way, generator_, generator_->identity(), pipeline_};
    if (!plan_.intervention_answers.empty()) return {way, nullptr, {"recorded answers"}, pipeline_, recorded_answers()};
    if (plan_.intervention.url.empty())
      throw Unsupported("it needs `intervention` or `intervention_answers`: a prompt cannot stand in for one");
    const auto generator = make_generator(plan_.intervention);
    return {way, generator, generator->identity(), pipeline_};
  }

  Written answer(const Setup& setup, const Probe& probe, std::size_t repeat) {
    if (setup.recorded) {
      const auto count = setup.recorded->count(probe.subject.id);
      if (count == 0)
        throw Failure({ErrorCode::bad_input, fmt::format("it has no answer for {}", probe.subject.id),
                       plan_.intervention_answers.string()});
      return {
          std::next(setup.recorded->lower_bound(probe.subject.id), static_cast<std::ptrdiff_t>(repeat % count))->second,
          ""};
    }
    const std::string key = sha256_hex(fmt::format("{} {} {} {} {} {} {} {} {}", setup.way.name, probe.digest,
                                                   setup.writer.name, plan_.seed + repeat, plan_.temperature,
                                                   plan_.max_tokens, plan_.boost, plan_.contrast, EVIGATE_VERSION));
    if (const Json* kept = journal_.find(key)) return {kept->value("answer", ""), kept->value("system_prompt", "")};
    Written written = setup.way.write(
        {plan_, *setup.generator, probe.subject, pipeline_.settings().policy_for(probe.subject), plan_.seed + repeat});
    journal_.add(key, {{"condition", setup.way.name},
                       {"id", probe.subject.id},
                       {"repeat", repeat},
                       {"answer", written.answer},
                       {"system_prompt", written.system_prompt}});
    return written;
  }

  /// The result as JSON. A failure of something that we depend on is not kept, so that it is tried again.
  Json run_once(const Setup& setup, const std::string& judge, const char* condition, const Probe& probe,
                std::size_t repeat, Case& subject) {
    const Written written = answer(setup, probe, repeat);
    subject.answer = written.answer;
    subject.generation = {.model_id = setup.writer.name,
                          .system_prompt = written.system_prompt,
                          .temperature = plan_.temperature,
                          .decoding_mode = setup.way.name};
    const std::string key =
        sha256_hex(fmt::format("{} {} {} {} {}", condition, probe.digest, repeat, judge, written.answer));
    if (const Json* kept = journal_.find(key)) return ++summary_.resumed, *kept;
    const CaseResult result = setup.pipeline.check(subject);
    if (result.error && result.error->code == ErrorCode::dependency) throw Failure(*result.error);
    Json run = Json::parse(to_json(result, subject));
    run.update({{"condition", condition}, {"probe", probe.name}, {"repeat", repeat}});
    journal_.add(key, run);
    return run;
  }

  /// Counts a run's faults, and says whether its answer may ship.
  bool tally(Json& run, ConditionSummary& condition) const {
    condition.errors += run["result"] == "error" ? 1 : 0;
    for (const Axis axis : all_of_enum<Axis>())
      condition.failure_rates[axis] +=
          share(run["axes"][name_of(axis)] == "fail" ? 1 : 0, probes_.size() * plan_.repeats);
    return run["result"] == "accept" || run["result"] == "abstained";
  }

  void run_condition(const Way& way, ConditionSummary& condition) {
    const Setup setup = set_up(way);
    const Identity identity = setup.pipeline.ports().judge->identity();
    const std::string judge = identity.name + identity.revision + (identity.is_remote ? "" : identity.configuration);
    std::map<std::string, std::size_t> probe_sizes;
    for (const Probe& probe : probes_) ++probe_sizes[probe.name];
    std::vector<Case> answered;
    std::vector<Rated> rated;
    condition.by_repeat.resize(plan_.repeats);
    for (const Probe& probe : probes_) {
      std::vector<double>& by_repeat = condition.by_probe[probe.name];
      by_repeat.resize(plan_.repeats);
      for (std::size_t repeat = 0; repeat < plan_.repeats; ++repeat, ++condition.runs) {
        if (progress_)
          progress_(
              fmt::format("condition {}: {} of {} runs", way.name, condition.runs, probes_.size() * plan_.repeats));
        Case subject = probe.subject;
        Json run = {{"result", "error"}};
        try {
          run = run_once(setup, judge, way.name, probe, repeat, subject);
        } catch (const Failure& failure) {
          if (!summary_.first_error) summary_.first_error = failure.error;
        }
        const double ships = tally(run, condition) ? 1 : 0;
        condition.by_repeat[repeat] += ships / static_cast<double>(probes_.size());
        by_repeat[repeat] += ships / static_cast<double>(probe_sizes[probe.name]);
        if (*way.name != 'G' || run["result"] == "error") continue;
        subject.id += fmt::format("#{}", repeat + 1);
        answered.push_back(std::move(subject));
        rated.push_back({.is_flagged = run["axes"]["context_faithfulness"] == "fail" ||
                                       run["axes"]["context_faithfulness"] == "unverified",
                         .slices = {"probe=" + probe.name}});
      }
    }
    if (!rated.empty() && plan_.human_sample > 0) condition.with_people = ask_people(answered, rated);
  }

  /// Writes the sample if there is none, and never over one. Its labels count for answers that are still the same.
  [[nodiscard]] Agreement ask_people(const std::vector<Case>& answered, std::vector<Rated>& rated) const {
    const fs::path path = plan_.folder / "human-sample.csv";
    if (!fs::exists(path)) {
      std::string text(sample_header());
      for (const Draw& draw : draw_sample(rated, plan_.human_sample, plan_.seed))
        text += sample_row(answered[draw.row], draw.weight, rated[draw.row].slices);
      system::write_file(path, text, system::shared_mode);
    }
    for (const Case& labelled : must(load_cases(path))) {
      const auto same = std::ranges::find(answered, labelled.id, &Case::id);
      if (same == answered.end() || trimmed(same->answer) != trimmed(labelled.answer)) continue;
      const Rated labels = must(rate_case(labelled, {}, {}, {}));
      Rated& row = rated[static_cast<std::size_t>(same - answered.begin())];
      row.labels = labels.labels;
      row.weight = labels.weight;
    }
    return calibrate_judge(rated).slices[0];
  }

  const ExperimentPlan& plan_;
  const Config& config_;
  std::function<void(std::string_view)> progress_;
  Pipeline pipeline_;
  Journal journal_;
  Endpoint endpoint_;
  std::shared_ptr<const Generator> generator_;
  std::vector<Probe> probes_;
  ExperimentSummary summary_;
};

}  // namespace
}  // namespace eval

Result<ExperimentSummary> run_experiment(const ExperimentPlan& plan, const Config& config,
                                         const std::function<void(std::string_view)>& progress) {
  return guarded([&] { return eval::Experiment(plan, config, progress).run(); });
}

}  // namespace evigate
