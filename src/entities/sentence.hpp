#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/ports/entity_extractor.hpp"
#include "model/tagger.hpp"

namespace evigate::entities {

/// Something in a sentence that the corpus can be asked about.
struct Thing {
  enum class Kind : std::uint8_t { name, person, date, year, number, pronoun };
  Span span;
  Kind kind = Kind::name;
  std::vector<std::string> aliases{};  ///< Those that only the sentence shows.
  bool is_topic = false;               ///< Korean marks its subject, wherever it stands.

  [[nodiscard]] bool is_quantity() const { return kind == Kind::date || kind == Kind::year || kind == Kind::number; }
};

std::vector<Span> sentences_of(std::string_view text);
bool is_korean(std::string_view sentence);
bool is_conclusion(std::string_view sentence);

/// In order. `mentions` are a model's; with none, capitals alone decide.
std::vector<Thing> english_things(std::string_view sentence, const std::vector<model::Mention>* mentions);
std::vector<Thing> korean_things(std::string_view sentence);
/// The date or number that starts at `offset`, unless it is a citation or a list's number.
std::optional<Thing> quantity_thing(std::string_view sentence, std::size_t offset);
/// The title between quotation marks that open at `offset`.
std::optional<Span> quoted_title(std::string_view sentence, std::size_t offset);

bool is_demonym(std::string_view name);
/// With the obvious other spellings.
Entity entity_of(std::string_view text, const Thing& thing);

/// Pairs a sentence's subject with each other thing in it. A pronoun stands for `last_subject`.
Extraction relate(std::string_view sentence, const std::vector<Thing>& things,
                  const std::optional<Entity>& last_subject, bool pairs_years);

}  // namespace evigate::entities
