#include "evigate/judge/cascade.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "judge/fault_span.hpp"
#include "judge/local_model.hpp"
#include "judge/plan.hpp"
#include "judge/rules.hpp"
#include "text/lexicon.hpp"

namespace evigate {
namespace judge {
namespace {

/// Claims judged at a time: enough to fill the cores, and a bound on memory for a long answer.
constexpr std::size_t claims_per_batch = 64;
/// A first look between these logits is worth a wider one. They do not depend on the profile or
/// the calibration, so every profile sees the same risk.
constexpr double doubtful_from = -0.7;
constexpr double doubtful_until = 2.5;
/// Below this overlap the evidence is about something else, and cannot contradict.
constexpr double least_relevance_to_contradict = 0.15;

struct Look {
  Examination* examination;
  Probe probe{};
  Score score{};
};

Status take_looks(const LocalModel& model, const Reading& reading, std::span<Look* const> looks, Head head,
                  std::size_t claim_count, Deadline deadline) {
  std::vector<Probe> probes;
  probes.reserve(looks.size());
  for (const Look* look : looks) {
    const Examination& examination = *look->examination;
    probes.push_back(
        make_probe(model.tokenizer(), reading, examination.query, examination.selection, head, claim_count));
  }
  auto scores = model.score(probes, deadline);
  if (!scores) return scores.error();
  for (std::size_t i = 0; i < looks.size(); ++i) {
    looks[i]->probe = std::move(probes[i]);
    looks[i]->score = std::move((*scores)[i]);
  }
  return Done{};
}

std::vector<Look*> pointers_to(std::vector<Look>& looks) {
  std::vector<Look*> pointers;
  pointers.reserve(looks.size());
  for (Look& look : looks) pointers.push_back(&look);
  return pointers;
}

/// The model says only that a statement fails. Where it leaves a condition out, that is why.
void name_the_fault(const Reading& reading, const ConditionCheck& conditions, const Examination& examination,
                    Judgement& judgement) {
  if (!is_refuted(judgement.verdict) || !judgement.code.empty() || examination.selection.units.empty()) return;
  if (auto named = conditions.find_dropped(reading, examination.query, examination.selection.units[0], true)) {
    named->risk = judgement.risk;
    judgement = *std::move(named);
  }
}

class Cascade final : public Judge {
 public:
  explicit Cascade(JudgeOptions options) : options_(std::move(options)) {}

  [[nodiscard]] Identity identity() const override {
    std::call_once(identified_, [&] {
      identity_ = {.name = std::string(rules_only),
                   .revision = EVIGATE_VERSION "+" + text::lexicon_revision(),
                   .family = std::string(rules_only)};
      if (options_.model == rules_only) return;
      // A folder's path says nothing of the model, and is not ours to record.
      identity_.name = std::filesystem::is_directory(options_.model) ? "local folder" : options_.model;
      identity_.revision += " " + LocalModel::revision(options_);
      identity_.configuration = fmt::format(
          "{} {}", options_.threshold ? fmt::format("{}", *options_.threshold) : std::string(name_of(options_.profile)),
          options_.exact ? "exact" : "fast");
      identity_.family = "deberta";
    });
    return identity_;
  }

  [[nodiscard]] Result<std::vector<Judgement>> judge(const Inquiry& inquiry,
                                                     const Testimony& testimony) const override {
    const Reading reading(inquiry.passages);
    const Question question(inquiry.question);
    const ConditionCheck conditions(testimony.whole_text, inquiry.question, testimony.is_excerpt);
    const std::size_t budget = first_look_budget(testimony.claim_count);
    std::vector<Judgement> judgements;
    for (std::span rest = testimony.statements; !rest.empty();) {
      const auto batch = rest.first(std::min(rest.size(), claims_per_batch));
      rest = rest.subspan(batch.size());
      std::vector<Examination> examinations;
      for (const Statement& statement : batch) {
        if (inquiry.deadline.passed())
          return Error{ErrorCode::deadline, "the deadline passed before every claim was judged"};
        examinations.push_back(examine(reading, {statement, question}, conditions, budget));
      }
      if (const auto status = settle_by_model(reading, examinations, testimony.claim_count, inquiry.deadline);
          !status) {
        return status.error();
      }
      for (Examination& examination : examinations) {
        Judgement judgement =
            std::move(examination.settled).value_or(Judgement{.reason = "rules alone cannot settle it"});
        name_the_fault(reading, conditions, examination, judgement);
        judgement.invents_specifics = is_refuted(judgement.verdict) && invents_specifics(reading, examination.query);
        judgement.unrelated = unrelated_passages(reading, examination.query);
        judgements.push_back(std::move(judgement));
      }
    }
    return judgements;
  }

  [[nodiscard]] Status get_ready() const override {
    return options_.model == rules_only || model() ? Status(Done{}) : model().error();
  }

  [[nodiscard]] Result<std::optional<std::vector<Conflict>>> find_conflicts(const Inquiry& inquiry) const override {
    if (options_.model == rules_only) return {std::nullopt};
    const Reading reading(inquiry.passages);
    const Question question(inquiry.question);
    std::vector<Comparison> comparisons = plan_comparisons(reading, question);
    std::vector<Conflict> conflicts;
    if (comparisons.empty()) return {conflicts};
    std::vector<Look> looks;
    looks.reserve(comparisons.size());
    for (Comparison& comparison : comparisons) looks.push_back({&comparison.examination});
    const auto fitted = ask_fitted_head(Head::conflict, reading, looks, inquiry.deadline);
    if (!fitted) return fitted.error();
    if (*fitted == nullptr) return {std::nullopt};
    const Adapter& adapter = **fitted;
    for (std::size_t i = 0; i < looks.size(); ++i) {
      const double likelihood = adapter.risk(Head::conflict, looks[i].score.logit, 1);
      const Evidence first = comparisons[i].first;
      const Evidence second = comparisons[i].second;
      conflicts.push_back({first, second, likelihood, outdated_passage(reading, first, second),
                           likelihood >= adapter.thresholds().conflict});
    }
    std::ranges::stable_sort(conflicts, std::greater{}, &Conflict::likelihood);
    return {std::move(conflicts)};
  }

  [[nodiscard]] Result<std::optional<Answerability>> answerability(const Inquiry& inquiry) const override {
    const Reading reading(inquiry.passages);
    const Question question(inquiry.question);
    auto examination = examine_question(reading, question);
    if (!examination) return {Answerability{.answerable = false, .certain = true}};
    if (options_.model == rules_only) return {std::nullopt};
    std::vector<Look> looks = {{&*examination}};
    const auto fitted = ask_fitted_head(Head::answerability, reading, looks, inquiry.deadline);
    if (!fitted) return fitted.error();
    if (*fitted == nullptr) return {std::nullopt};
    const Adapter& adapter = **fitted;
    const double unanswerable = adapter.risk(Head::answerability, looks[0].score.logit, 1);
    const Thresholds& thresholds = adapter.thresholds();
    return {Answerability{
        .answerable = unanswerable < thresholds.unanswerable,
        .certain = unanswerable <= thresholds.surely_answerable || unanswerable >= 1 - thresholds.surely_answerable,
        .likelihood = 1 - unanswerable,
        .evidence = places_of(reading, examination->selection)}};
  }

 private:
  const Result<std::shared_ptr<const LocalModel>>& model() const {
    std::call_once(loading_, [&] { model_ = LocalModel::load(options_); });
    return model_;
  }

  /// Takes the looks, and gives the adapter. Null if the model has none, and so lacks this head.
  Result<const Adapter*> ask_fitted_head(Head head, const Reading& reading, std::vector<Look>& looks,
                                         Deadline deadline) const {
    const auto& loaded = model();
    if (!loaded) return loaded.error();
    if (!(*loaded)->adapter().is_fitted()) return {nullptr};
    if (const auto status = take_looks(**loaded, reading, pointers_to(looks), head, 1, deadline); !status)
      return status.error();
    return &(*loaded)->adapter();
  }

  Status settle_by_model(const Reading& reading, std::vector<Examination>& examinations, std::size_t claim_count,
                         Deadline deadline) const {
    std::vector<Look> looks;
    for (Examination& examination : examinations) {
      if (!examination.settled) looks.push_back({&examination});
    }
    if (looks.empty() || options_.model == rules_only) return Done{};
    const auto& loaded = model();
    if (!loaded) return loaded.error();
    if (auto status = take_looks(**loaded, reading, pointers_to(looks), Head::support, claim_count, deadline); !status)
      return status;

    std::vector<Look*> doubtful;
    std::vector<double> first_logits;
    for (Look& look : looks) {
      if (look.score.logit > doubtful_from && look.score.logit < doubtful_until && widen(reading, *look.examination)) {
        doubtful.push_back(&look);
        first_logits.push_back(look.score.logit);
      }
    }
    if (auto status = take_looks(**loaded, reading, doubtful, Head::support, claim_count, deadline); !status)
      return status;
    for (std::size_t i = 0; i < doubtful.size(); ++i)
      doubtful[i]->score.logit = (doubtful[i]->score.logit + first_logits[i]) / 2;
    for (const Look& look : looks)
      look.examination->settled = conclude((*loaded)->adapter(), reading, look, claim_count);
    return Done{};
  }

  [[nodiscard]] Judgement conclude(const Adapter& adapter, const Reading& reading, const Look& look,
                                   std::size_t claim_count) const {
    const Examination& examination = *look.examination;
    const double risk = adapter.risk(Head::support, look.score.logit, claim_count);
    Judgement judgement{.verdict = Verdict::supported,
                        .risk = risk,
                        .evidence = places_of(reading, examination.selection),
                        .reason = "follows from the evidence"};
    if (risk < options_.threshold.value_or(adapter.thresholds().support[options_.profile])) return judgement;
    const bool contradicts = look.score.contradicts && examination.selection.relevance >= least_relevance_to_contradict;
    judgement.verdict = contradicts ? Verdict::contradicted : Verdict::unsupported;
    judgement.fault = fault_span(examination.query, look.probe, look.score);
    judgement.reason = contradicts ? "says otherwise" : "comes closest, but does not say this";
    if (examination.selection.relevance == 0) {
      judgement.evidence.clear();
      judgement.reason = "nothing in the passages bears on it";
    }
    return judgement;
  }

  JudgeOptions options_;
  mutable std::once_flag loading_;
  mutable Result<std::shared_ptr<const LocalModel>> model_{nullptr};
  mutable std::once_flag identified_;
  mutable Identity identity_;
};

}  // namespace
}  // namespace judge

std::shared_ptr<const Judge> make_judge(JudgeOptions options) {
  return std::make_shared<judge::Cascade>(std::move(options));
}

}  // namespace evigate
