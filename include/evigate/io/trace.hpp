#pragma once

#include <optional>
#include <span>
#include <string>

#include "evigate/core/trigger_record.hpp"
#include "evigate/eval/short_answers.hpp"
#include "evigate/io/report.hpp"

// What the trigger and the retrieval loop did, for programs and for people. Link `evigate::io`.
namespace evigate {

struct Answered;

/// The question's decision first, then each sentence's.
std::string decisions_to_json(const std::string& id, std::span<const TriggerDecision> decisions);
std::string decisions_to_text(const std::string& id, std::span<const TriggerDecision> decisions);

/// The gates' result, with the answer and its trace. The end user gets no trace, and no answer that may not ship.
std::string to_json(const Answered& answered, const std::optional<AnswerScore>& score, double seconds, View view);
std::string to_text(const Answered& answered, View view, TextStyle style);

}  // namespace evigate
