#pragma once

#include <memory>
#include <string>
#include <vector>

#include "evigate/pipeline.hpp"
#include "evigate/receipt/diff.hpp"

namespace evigate {

struct Replay {
  std::vector<std::string> inputs_changed{};    ///< The case or the configuration is not the receipt's.
  std::vector<std::string> outcomes_changed{};  ///< Among result, gates, axes, findings and claims.
  bool used_recorded_verdicts = false;
  bool judge_changed = false;
  CaseResult result{};

  [[nodiscard]] bool is_reproduced() const { return inputs_changed.empty() && outcomes_changed.empty(); }
};

/// Runs the gates again at the receipt's own time, and stores nothing. Where the receipt holds recorded
/// verdicts, the pipeline's judge is not called. The caller must first have verified the receipt.
inline Result<Replay> replay(const Pipeline& pipeline, const HmacKey& key, const nlohmann::json& receipt,
                             Case subject) {
  using detail::value_at;
  if (value_at(receipt, "/hmac_key_id") != key.id()) {
    return Error{ErrorCode::bad_input,
                 "the receipt was hashed under another HMAC key, so its inputs cannot be compared", "",
                 "set EVIGATE_HMAC_KEY to that key"};
  }
  const auto text_at = [&](const char* pointer) {
    return value_at(receipt, pointer).is_string() ? value_at(receipt, pointer).get<std::string>() : "";
  };
  subject.now = parse_time(text_at("/checked_at"));
  if (!subject.now) return Error{ErrorCode::bad_input, "the receipt gives no time"};
  Replay replayed{.used_recorded_verdicts = receipt.contains("recorded_verdicts")};
  Ports ports = pipeline.ports();
  if (replayed.used_recorded_verdicts)
    ports.judge =
        std::make_shared<RecordedJudge>(receipt["recorded_verdicts"], key, text_at("/validation/judge_family"));
  Settings settings = pipeline.settings();
  settings.deadline.reset();
  Examined again = Pipeline(std::move(ports), std::move(settings), ReceiptOutput{key, nullptr}).examine(subject);
  replayed.result = std::move(again.result);
  if (!again.receipts) return replayed.result.error.value_or(Error{});
  const auto now = nlohmann::json::parse(again.receipts->generation.canonical);
  const ReceiptDiff diff = diff_receipts(receipt, now);
  for (const auto* names : {&diff.texts_changed, &diff.changed}) {
    std::ranges::copy_if(*names, std::back_inserter(replayed.inputs_changed),
                         [](const std::string& name) { return name != "judge"; });
  }
  replayed.judge_changed = !replayed.used_recorded_verdicts && contains(diff.changed, "judge");
  if (replayed.result.error && replayed.inputs_changed.empty() && text_at("/result") != "error")
    return *replayed.result.error;
  const auto compare = [&](const char* name, const std::string& field) {
    const bool differs = !value_at(receipt, field).is_null() && value_at(receipt, field) != value_at(now, field);
    if (differs && !contains(replayed.outcomes_changed, name)) replayed.outcomes_changed.emplace_back(name);
  };
  compare("result", "/result");
  compare("gates", "/gates");
  for (const std::string_view axis : names_of(Axis{})) compare("axes", fmt::format("/validation/{}", axis));
  compare("findings", "/validation/finding_codes");
  compare("claims", "/validation/claim_verdicts");
  return replayed;
}

}  // namespace evigate
