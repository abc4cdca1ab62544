#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "evigate/ports/judge.hpp"
#include "judge/reading.hpp"
#include "text/terms.hpp"

namespace evigate::judge {

/// The end of a question, which is where a long one asks what it asks.
struct Question {
  explicit Question(std::string_view whole);
  std::string_view text;
  text::Terms terms;
};

/// A statement with its words analysed.
struct Query {
  Query(Statement judged, const Question& asked);
  Statement statement;
  const Question* question;
  text::Terms terms;
  text::Terms lead_terms;
};

struct Selection {
  std::vector<std::size_t> units;  ///< Most telling first.
  std::size_t telling = 0;         ///< How many of them add words of the statement.
  double relevance = 0;            ///< Of the first, as a share of the statement's weight.
  bool is_whole_scope = false;
};

/// Picks units greedily by weighted overlap, discounting words already covered, up to `budget` bytes.
Selection select_evidence(const Reading& reading, const Query& query, std::size_t budget);

/// The places to show a user.
std::vector<Evidence> places_of(const Reading& reading, const Selection& selection);

}  // namespace evigate::judge
