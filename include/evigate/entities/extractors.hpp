#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "evigate/model/hub.hpp"
#include "evigate/ports/entity_extractor.hpp"
#include "evigate/ports/generator.hpp"

// Link `evigate::entities`.
namespace evigate {

inline constexpr std::string_view default_entity_model = "dslim/bert-base-NER@d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc";

struct ExtractorOptions {
  /// A BERT token classifier's id or folder, or `rules`, which goes by capitals. Korean is always read by rule.
  std::string model{default_entity_model};
  std::size_t threads = 0;
  HubOptions hub = HubOptions::from_environment();
  /// Also holds a bare year to the corpus. It catches wrong years, and retrieves far more often.
  bool pairs_years = false;
};

/// In process. The model is fetched and loaded when an English sentence first needs it.
std::shared_ptr<const EntityExtractor> make_entity_extractor(ExtractorOptions options = {});

/// Asks a language model for `[["head", "relation", "tail"], …]`, which is also what QuCo-RAG's own extractor
/// prints. In `prompt`, `{}` stands for the sentence; empty means the built-in one.
std::shared_ptr<const EntityExtractor> make_llm_extractor(std::shared_ptr<const Generator> model,
                                                          std::string prompt = "");

}  // namespace evigate
