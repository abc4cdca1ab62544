#pragma once

#include <optional>
#include <string_view>
#include <unordered_set>

#include "evigate/ports/judge.hpp"
#include "judge/evidence.hpp"
#include "judge/reading.hpp"

namespace evigate::judge {

/// Finds statements that give a source's rule without its condition or exception.
class ConditionCheck {
 public:
  /// A condition is kept if `whole_text` states it, or the question says that it is met. An
  /// excerpt must keep its sentences' quantities as well.
  ConditionCheck(std::string_view whole_text, std::string_view question, bool is_excerpt = false);

  /// What the statement drops from the sentence of `unit`, or from a caveat that follows it.
  /// For one that `has_failed` already, a looser match will do: it only names the fault.
  [[nodiscard]] std::optional<Judgement> find_dropped(const Reading& reading, const Query& query, std::size_t unit,
                                                      bool has_failed = false) const;

  [[nodiscard]] bool mentions(const text::Term& term) const;

 private:
  [[nodiscard]] std::optional<Judgement> find_dropped_quantity(const Query& query, const Unit& source) const;

  std::unordered_set<text::Key> stated_;
  bool is_excerpt_;
};

}  // namespace evigate::judge
