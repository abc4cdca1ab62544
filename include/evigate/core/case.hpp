#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "evigate/core/access.hpp"
#include "evigate/core/obligations.hpp"
#include "evigate/core/pack.hpp"
#include "evigate/core/span.hpp"
#include "evigate/core/task.hpp"
#include "evigate/core/time.hpp"
#include "evigate/core/trigger_record.hpp"
#include "evigate/core/verdict.hpp"

namespace evigate {

class PackIndex;

/// One passage of the context bundle: what the model really received.
struct Passage {
  std::string text{};
  std::string id{};    ///< Default: its one-based position.
  std::string item{};  ///< The pack item that it was taken from. Default: `id`.
  std::string revision{};
  std::string source{};  ///< A file name or title that citations may use.
  std::string source_class{};
  std::optional<Instant> valid_from{};
  std::vector<std::string> scope{};  ///< Tags that narrow where it applies, such as a site or product.
  std::optional<Access> access{};

  [[nodiscard]] const std::string& item_id() const { return item.empty() ? id : item; }
};

using Bundle = std::vector<Passage>;

/// An item as a verbatim passage.
inline Passage passage_of(const PackItem& item) {
  return {.text = item.text,
          .id = item.id,
          .revision = item.revision,
          .source = item.source.uri,
          .source_class = item.source_class,
          .valid_from = item.valid_from,
          .scope = item.scope};
}

inline std::vector<std::string_view> texts_of(const Bundle& bundle) {
  std::vector<std::string_view> texts;
  texts.reserve(bundle.size());
  for (const Passage& passage : bundle) texts.emplace_back(passage.text);
  return texts;
}

/// A citation that came beside the answer's text. Without a span it covers the whole answer.
struct GivenCitation {
  std::string ref{};
  std::optional<Span> span{};
};

/// An earlier exchange. Its passages carry no authority now.
struct Turn {
  std::string question{};
  std::string answer{};
  Bundle contexts{};
};

/// How the answer was generated. Recorded, never judged.
struct GenerationConditions {
  std::string model_id{};
  std::string model_revision{};
  std::string system_prompt{};
  std::string template_version{};
  std::optional<double> temperature{};
  std::string decoding_mode{};
};

struct Case {
  std::string id{};
  std::string question{};
  Bundle contexts{};
  std::string answer{};
  std::vector<GivenCitation> citations{};
  std::vector<Turn> history{};
  std::optional<Instant> now{};  ///< Default: the clock.
  std::optional<std::string> reference{};
  std::optional<Outcome> expect{};
  std::optional<AuthorityPolicy> policy{};
  std::shared_ptr<const PackIndex> pack{};
  std::optional<Obligations> obligations{};
  std::optional<std::vector<std::string>> retrieved{};  ///< Ids before selection, to tell where a loss arose.
  std::optional<Principal> principal{};
  GenerationConditions generation{};
  std::optional<bool> human_verdict{};               ///< Whether a person found it faithful. No gate reads it.
  std::vector<TriggerDecision> trigger_decisions{};  ///< Made while generating. They go into the receipt.
  bool id_is_position = false;
  std::string extra{};  ///< Unknown top-level fields, as a JSON object. No gate reads it.
};

/// The bundle with every passage named: one with no id takes its one-based position.
inline Bundle with_ids(Bundle bundle) {
  for (std::size_t i = 0; i < bundle.size(); ++i) {
    if (bundle[i].id.empty()) bundle[i].id = std::to_string(i + 1);
  }
  return bundle;
}

/// Limits past which a case is refused.
inline constexpr std::size_t max_case_bytes = std::size_t{32} << 20U;
inline constexpr std::size_t max_answer_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t max_passages = 10'000;

inline Status check_limits(const Case& subject) {
  std::size_t bytes = subject.question.size() + subject.answer.size();
  for (const Passage& passage : subject.contexts) bytes += passage.text.size();
  const auto refuse = [](const char* message, const char* field) {
    return Error{ErrorCode::bad_input, message, field, "split the case"};
  };
  if (subject.answer.size() > max_answer_bytes) return refuse("it is longer than 1 MiB", "answer");
  if (subject.contexts.size() > max_passages) return refuse("there are more than 10,000 passages", "contexts");
  if (bytes > max_case_bytes) return refuse("the case holds more than 32 MiB of text", "contexts");
  return Done{};
}

}  // namespace evigate
