#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace evigate {

struct ReceiptDiff {
  /// Among model, prompt, decoding, authority_policy, judge, bundle, pack and principal_scope.
  std::vector<std::string> changed{};
  /// Among question, answer and other_inputs.
  std::vector<std::string> texts_changed{};
  /// Hashed under different keys, and so neither the same nor changed.
  std::vector<std::string> not_comparable{};
};

namespace detail {

/// Ordered, so that one change outweighs any number of unknowns.
enum class Likeness : std::uint8_t { same, not_comparable, changed };

/// Null where there is nothing.
inline nlohmann::json value_at(const nlohmann::json& receipt, const std::string& pointer) {
  const nlohmann::json::json_pointer place(pointer);
  return receipt.contains(place) ? receipt[place] : nlohmann::json();
}

inline Likeness compare_fields(const nlohmann::json& a, const nlohmann::json& b, bool share_key) {
  const auto is_keyed = [](const nlohmann::json& value) {
    return value.is_string() && value.get_ref<const std::string&>().starts_with("hmac-sha256:");
  };
  if (a == b) return Likeness::same;
  if (a.is_null() || b.is_null()) return Likeness::changed;
  // One text may be readable in one receipt and hashed in another, where it holds the principal's name.
  return is_keyed(a) != is_keyed(b) || (is_keyed(a) && !share_key) ? Likeness::not_comparable : Likeness::changed;
}

}  // namespace detail

/// Of two generation receipts, in any format version.
inline ReceiptDiff diff_receipts(const nlohmann::json& before, const nlohmann::json& after) {
  using detail::Likeness;
  using detail::value_at;
  ReceiptDiff diff;
  const bool share_key = value_at(before, "/hmac_key_id") == value_at(after, "/hmac_key_id");
  const auto compare = [&](std::vector<std::string>& changed, const char* name,
                           std::initializer_list<const char*> fields) {
    Likeness likeness = Likeness::same;
    for (const char* field : fields)
      likeness = std::max(likeness, detail::compare_fields(value_at(before, field), value_at(after, field), share_key));
    if (likeness != Likeness::same) (likeness == Likeness::changed ? changed : diff.not_comparable).emplace_back(name);
  };
  compare(diff.changed, "model", {"/model/model_id", "/model/model_revision"});
  compare(diff.changed, "prompt", {"/prompt/system_prompt_hash", "/prompt/template_version"});
  compare(diff.changed, "decoding", {"/generation/temperature", "/generation/decoding_mode"});
  compare(diff.changed, "authority_policy", {"/task/authority_policy_hash", "/task/class_was_inferred"});
  compare(diff.changed, "judge",
          {"/plugins/judge/name", "/plugins/judge/revision", "/plugins/judge/configuration_hash"});
  compare(diff.changed, "bundle", {"/context/bundle_hash"});
  compare(diff.changed, "pack", {"/context/pack_revision", "/context/pack_hash"});
  compare(diff.changed, "principal_scope", {"/authorization/principal_scope_hash"});
  compare(diff.texts_changed, "question", {"/question_hash"});
  compare(diff.texts_changed, "answer", {"/output/answer_hash"});
  if (before.contains("other_inputs_hash") && after.contains("other_inputs_hash"))
    compare(diff.texts_changed, "other_inputs", {"/other_inputs_hash"});
  return diff;
}

}  // namespace evigate
