#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "evigate/ports/judge.hpp"
#include "judge/conditions.hpp"
#include "judge/evidence.hpp"
#include "judge/reading.hpp"

// What to show the model for each head. Judging and preparing training inputs both go through
// here, so a fitted adapter sees at run time what it saw in training.
namespace evigate::judge {

/// A statement with its evidence, settled if a rule could prove something.
struct Examination {
  Query query;
  Selection selection{};
  std::optional<Judgement> settled{};
};

/// An answer's claims share a budget, so that a short answer gets a wide look at once.
std::size_t first_look_budget(std::size_t claim_count);

Examination examine(const Reading& reading, Query query, const ConditionCheck& conditions, std::size_t budget);

/// Chooses as much evidence as the model can read. False if that would add little.
bool widen(const Reading& reading, Examination& examination);

/// The question as a statement, with the passages' best try at it. Nothing if they hold no text.
std::optional<Examination> examine_question(const Reading& reading, const Question& question);

/// What one passage says on the question, to be read against what another says.
struct Comparison {
  Examination examination;  ///< The second passage's words against the first's evidence.
  Evidence first;
  Evidence second;
};

std::vector<Comparison> plan_comparisons(const Reading& reading, const Question& question);

}  // namespace evigate::judge
