#pragma once

#include <memory>
#include <string>
#include <utility>

#include "evigate/pipeline.hpp"
#include "evigate/trigger/loop.hpp"

namespace evigate {

struct Answered {
  Case subject;  ///< The request, with the answer and the passages that it was made from.
  Draft draft;
  CaseResult result;
};

/// The retrieval loop, then the four gates. Immutable, and safe from many threads.
class Answerer {
 public:
  /// The trigger is the pipeline's. `retriever` may be null under `never`.
  Answerer(Pipeline pipeline, std::shared_ptr<const Generator> generator,
           std::shared_ptr<const EntityExtractor> extractor, std::shared_ptr<const Retriever> retriever,
           LoopSettings settings = {})
      : pipeline_(std::move(pipeline)),
        generator_(std::move(generator)),
        extractor_(std::move(extractor)),
        retriever_(std::move(retriever)),
        settings_(std::move(settings)) {}

  /// Answers the request's question, for its principal and under its policy. Its own answer and passages are not used.
  [[nodiscard]] Answered answer(Case request, Deadline deadline = {}) const {
    request.contexts.clear();
    request.citations.clear();
    request.answer.clear();
    LoopSettings settings = settings_;
    if (pipeline_.settings().policy || request.policy)
      settings.system_prompt += "\n" + render_prompt(pipeline_.settings().policy_for(request));
    const LoopPorts ports{*generator_, *extractor_, retriever_.get(), pipeline_.ports().trigger.get(),
                          [&](Bundle found) { return pipeline_.admit(request, std::move(found)); }};
    auto draft = trimmed(request.question).empty() ? Error{ErrorCode::bad_input, "it is missing or blank", "question"}
                                                   : RetrievalLoop(ports, settings, request.question, deadline).run();
    if (!draft) return {request, {}, unreadable_case(request.id, draft.error(), request.expect)};
    request.answer = draft->answer;
    request.contexts = draft->passages;
    request.generation = {
        .model_id = generator_->identity().name,
        .system_prompt = settings.system_prompt,
        .template_version = "loop-1",
        .temperature = contains(draft->refused_options, "temperature") ? std::nullopt : settings.temperature,
        .decoding_mode = std::string(name_of(settings.mode))};
    for (const LoopStep& step : draft->steps) {
      if (step.decision) request.trigger_decisions.push_back(*step.decision);
    }
    CaseResult result = pipeline_.check(request, deadline);
    return {std::move(request), *std::move(draft), std::move(result)};
  }

 private:
  Pipeline pipeline_;
  std::shared_ptr<const Generator> generator_;
  std::shared_ptr<const EntityExtractor> extractor_;
  std::shared_ptr<const Retriever> retriever_;
  LoopSettings settings_;
};

}  // namespace evigate
