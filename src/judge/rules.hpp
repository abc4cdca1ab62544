#pragma once

#include <optional>

#include "evigate/ports/judge.hpp"
#include "judge/evidence.hpp"
#include "judge/reading.hpp"

namespace evigate::judge {

/// The unit at which a whole sentence starts that the statement repeats.
std::optional<std::size_t> repeated_sentence(const Reading& reading, const Query& query);

/// Contradicted, if the statement follows a sentence in all but a number, unit or date.
std::optional<Judgement> changed_quantity(const Reading& reading, const Query& query, const Selection& selection);

/// Whether an unsupported statement is about a particular thing in its scope, not the world at large.
bool invents_specifics(const Reading& reading, const Query& query);

/// Where the scope has several passages: those that share no word with the statement.
std::vector<std::size_t> unrelated_passages(const Reading& reading, const Query& query);

/// Of two passages that disagree, the one that calls itself withdrawn or gives the earlier version.
std::optional<std::size_t> outdated_passage(const Reading& reading, Evidence first, Evidence second);

}  // namespace evigate::judge
