#pragma once

#include <memory>

#include "evigate/ports/instruction_screen.hpp"
#include "evigate/ports/task_classifier.hpp"

// Ports that work from the English and Korean word lists. Link `evigate::text`.
namespace evigate {

/// Finds the common wordings of "ignore the above". It is a tripwire, not a proof of safety.
std::shared_ptr<const InstructionScreen> make_instruction_screen();

/// Chooses a class from the question's wording and from whether the policy ranks its sources.
std::shared_ptr<const TaskClassifier> make_task_classifier();

}  // namespace evigate
