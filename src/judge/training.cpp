#include "evigate/judge/training.hpp"

#include <nlohmann/json.hpp>

#include "evigate/text/claims.hpp"
#include "judge/plan.hpp"
#include "judge/probe.hpp"

namespace evigate {

struct TrainingInputs::State {
  model::Tokenizer tokenizer;
  std::string description;
  std::shared_ptr<const ClaimExtractor> extractor = make_claim_extractor();
};

namespace {

using Json = nlohmann::json;
using judge::Head;

class Preparer {
 public:
  Preparer(const model::Tokenizer& tokenizer, const Case& example)
      : tokenizer_(tokenizer),
        example_(example),
        passages_(texts_of(example.contexts)),
        reading_(passages_),
        question_(example.question) {}

  [[nodiscard]] Json support(std::vector<Claim> claims) const {
    std::erase_if(claims, [](const Claim& claim) { return claim.kind != ClaimKind::statement; });
    const judge::ConditionCheck conditions(example_.answer, example_.question);
    const CodePointIndex code_points(example_.answer);
    const auto locate = [&](Span span) { return Json{code_points(span.start), code_points(span.end)}; };
    const std::size_t budget = judge::first_look_budget(claims.size());
    Json inputs = Json::array();
    for (const Claim& claim : claims) {
      auto examination = judge::examine(reading_, {claim.statement(), question_}, conditions, budget);
      Json input = {{"span", locate(claim.text.source_span())}, {"text", claim.text.str()}, {"looks", Json::array()}};
      if (examination.settled) {
        input["rule"] =
            examination.settled->code.empty() ? name_of(examination.settled->verdict) : examination.settled->code;
      }
      const auto add_look = [&] {
        const judge::Probe probe = make(examination, Head::support, claims.size());
        input["looks"].push_back(to_json(probe));
        input["tokens"] = Json::array();
        for (const Span token : probe.claim_tokens) input["tokens"].push_back(locate(claim.text.locate(token)));
      };
      if (!examination.selection.units.empty()) {
        add_look();
        if (judge::widen(reading_, examination)) add_look();
      }
      inputs.push_back(std::move(input));
    }
    return inputs;
  }

  [[nodiscard]] Json answerability() const {
    const auto examination = judge::examine_question(reading_, question_);
    if (!examination) return Json::array();
    return Json::array({{{"looks", Json::array({to_json(make(*examination, Head::answerability, 1))})}}});
  }

  [[nodiscard]] Json conflict() const {
    Json inputs = Json::array();
    for (const judge::Comparison& comparison : judge::plan_comparisons(reading_, question_)) {
      std::string first_text;
      for (const std::size_t unit : comparison.examination.selection.units)
        first_text += reading_.units()[unit].text + " ";
      inputs.push_back({{"passages", {comparison.first.passage, comparison.second.passage}},
                        {"texts", {first_text, comparison.examination.query.statement.text}},
                        {"looks", Json::array({to_json(make(comparison.examination, Head::conflict, 1))})}});
    }
    return inputs;
  }

 private:
  [[nodiscard]] judge::Probe make(const judge::Examination& examination, Head head, std::size_t claim_count) const {
    return judge::make_probe(tokenizer_, reading_, examination.query, examination.selection, head, claim_count);
  }

  static Json to_json(const judge::Probe& probe) {
    return {{"ids", probe.sequence.ids},
            {"marks", probe.sequence.marks},
            {"read_from", probe.sequence.read_from},
            {"features", probe.features}};
  }

  const model::Tokenizer& tokenizer_;
  const Case& example_;
  std::vector<std::string_view> passages_;
  judge::Reading reading_;
  judge::Question question_;
};

}  // namespace

Result<TrainingInputs> TrainingInputs::open(std::string_view model, const HubOptions& hub) {
  Json description = {{"format", judge::probe_format},
                      {"marks", judge::mark_count},
                      {"features", judge::feature_count},
                      {"heads", names_of(Head{})}};
  for (const std::string name : {"config.json", "tokenizer.json", "model.safetensors"}) {
    const auto file = fetch_model_file(model, name, hub);
    const auto digest = file ? verify(*file) : file.error();
    if (!digest) return digest.error();
    description["files"][name] = {{"path", file->path.string()}, {"sha256", *digest}};
  }
  auto tokenizer = model::Tokenizer::load(description["files"]["tokenizer.json"]["path"].get<std::string>());
  if (!tokenizer) return tokenizer.error();
  TrainingInputs inputs;
  inputs.state_ = std::make_shared<State>(State{*std::move(tokenizer), description.dump()});
  return inputs;
}

std::string TrainingInputs::describe() const { return state_->description; }

Result<std::string> TrainingInputs::prepare(const Case& example, std::string_view head) const {
  const auto known = from_name<Head>(head);
  if (!known)
    return Error{ErrorCode::bad_input, "unknown head", std::string(head), "use support, answerability or conflict"};
  const Preparer preparer(state_->tokenizer, example);
  Json inputs;
  if (*known == Head::support) {
    auto claims = state_->extractor->extract({example.answer, example.contexts, example.citations});
    if (!claims) return claims.error();
    inputs = preparer.support(*std::move(claims));
  } else {
    inputs = *known == Head::conflict ? preparer.conflict() : preparer.answerability();
  }
  return Json{{"id", example.id}, {"inputs", std::move(inputs)}}.dump();
}

}  // namespace evigate
