#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "evigate/core/fingerprints.hpp"
#include "evigate/ports/judge.hpp"
#include "evigate/receipt/keyed_hash.hpp"

// What a judge said of one case, kept so that a replay need not ask it again. It holds no text.
namespace evigate {
namespace detail {

inline std::string call_hash(const HmacKey& key, std::string_view kind, const Inquiry& inquiry,
                             const Testimony& testimony = {}) {
  Digest digest;
  digest.add_field(kind)
      .add_field(inquiry.question)
      .add_field(testimony.whole_text)
      .add(big_endian(inquiry.passages.size()));
  for (const std::string_view passage : inquiry.passages) digest.add_field(passage);
  for (const Statement& statement : testimony.statements) {
    digest.add_field(statement.text)
        .add_field(statement.lead)
        .add_field(fmt::format("{}", fmt::join(statement.scope, " ")));
  }
  return key.hash("judge_call", digest.bytes());
}

}  // namespace detail

/// Passes calls on to a judge, and notes the answers. For one case, on one thread.
class RecordingJudge final : public Judge {
 public:
  RecordingJudge(const Judge& judge, const HmacKey& key, nlohmann::json& transcript)
      : judge_(judge), key_(key), transcript_(transcript) {
    transcript_ = nlohmann::json::array();
  }

  [[nodiscard]] Identity identity() const override { return judge_.identity(); }

  [[nodiscard]] Result<std::vector<Judgement>> judge(const Inquiry& inquiry,
                                                     const Testimony& testimony) const override {
    auto judgements = judge_.judge(inquiry, testimony);
    if (!judgements) return judgements;
    nlohmann::json& said = note("judge", inquiry, testimony) = nlohmann::json::array();
    for (const Judgement& each : *judgements) {
      said.push_back({{"verdict", name_of(each.verdict)},
                      {"risk", each.risk ? nlohmann::json(rounded_risk(*each.risk)) : nlohmann::json()},
                      {"passages", passages_of(each.evidence)},
                      {"code", each.code},
                      {"invents_specifics", each.invents_specifics},
                      {"unrelated", each.unrelated}});
    }
    return judgements;
  }

  [[nodiscard]] Result<std::optional<std::vector<Conflict>>> find_conflicts(const Inquiry& inquiry) const override {
    auto found = judge_.find_conflicts(inquiry);
    if (!found) return found;
    nlohmann::json& said = note("conflicts", inquiry) = found->has_value() ? nlohmann::json::array() : nlohmann::json();
    for (const Conflict& each : found->value_or(std::vector<Conflict>{})) {
      if (each.is_likely)
        said.push_back({{"passages", passages_of({each.first, each.second})},
                        {"outdated", each.outdated ? nlohmann::json(*each.outdated) : nlohmann::json()}});
    }
    return found;
  }

  [[nodiscard]] Result<std::optional<Answerability>> answerability(const Inquiry& inquiry) const override {
    auto found = judge_.answerability(inquiry);
    if (!found) return found;
    nlohmann::json& said = note("answerability", inquiry);
    if (const auto& each = *found)
      said = {{"answerable", each->answerable}, {"certain", each->certain}, {"passages", passages_of(each->evidence)}};
    return found;
  }

 private:
  static std::vector<std::size_t> passages_of(const std::vector<Evidence>& evidence) {
    std::vector<std::size_t> passages(evidence.size());
    std::ranges::transform(evidence, passages.begin(), &Evidence::passage);
    return passages;
  }

  [[nodiscard]] nlohmann::json& note(std::string_view kind, const Inquiry& inquiry,
                                     const Testimony& testimony = {}) const {
    return transcript_.emplace_back(
        nlohmann::json{{"call", detail::call_hash(key_, kind, inquiry, testimony)}})["said"];
  }

  const Judge& judge_;
  const HmacKey& key_;
  nlohmann::json& transcript_;
};

/// Answers from a transcript, in its order. For one case, on one thread.
class RecordedJudge final : public Judge {
 public:
  RecordedJudge(nlohmann::json transcript, HmacKey key, std::string family)
      : transcript_(std::move(transcript)), key_(std::move(key)), family_(std::move(family)) {}

  [[nodiscard]] Identity identity() const override { return {.name = "recorded verdicts", .family = family_}; }

  [[nodiscard]] Result<std::vector<Judgement>> judge(const Inquiry& inquiry,
                                                     const Testimony& testimony) const override {
    return recall(detail::call_hash(key_, "judge", inquiry, testimony), [](const nlohmann::json& said) {
      std::vector<Judgement> judgements;
      for (const nlohmann::json& each : said) {
        judgements.push_back(
            {.verdict = from_name<Verdict>(each.at("verdict").get<std::string>()).value_or(Verdict::unverified),
             .risk = each.at("risk").is_null() ? std::nullopt : std::optional<double>(each["risk"]),
             .evidence = evidence_in(each),
             .code = each.at("code"),
             .reason = "was judged so at the time",
             .invents_specifics = each.at("invents_specifics"),
             .unrelated = each.at("unrelated")});
      }
      return judgements;
    });
  }

  [[nodiscard]] Result<std::optional<std::vector<Conflict>>> find_conflicts(const Inquiry& inquiry) const override {
    return recall(detail::call_hash(key_, "conflicts", inquiry), [](const nlohmann::json& said) {
      std::vector<Conflict> conflicts;
      for (const nlohmann::json& each : said) {
        conflicts.push_back(
            {evidence_in(each).at(0), evidence_in(each).at(1), 1,
             each.at("outdated").is_null() ? std::nullopt : std::optional<std::size_t>(each["outdated"])});
      }
      return said.is_null() ? std::nullopt : std::optional(conflicts);
    });
  }

  [[nodiscard]] Result<std::optional<Answerability>> answerability(const Inquiry& inquiry) const override {
    return recall(detail::call_hash(key_, "answerability", inquiry), [](const nlohmann::json& said) {
      return said.is_null()
                 ? std::nullopt
                 : std::optional(Answerability{said.at("answerable"), said.at("certain"), 0, evidence_in(said)});
    });
  }

 private:
  static std::vector<Evidence> evidence_in(const nlohmann::json& said) {
    std::vector<Evidence> evidence;
    for (const std::size_t passage : said.at("passages")) evidence.push_back({passage});
    return evidence;
  }

  template <class Read>
  [[nodiscard]] Result<std::invoke_result_t<Read, const nlohmann::json&>> recall(const std::string& call,
                                                                                 Read read) const try {
    if (next_ < transcript_.size() && transcript_.at(next_).at("call") == call)
      return read(transcript_.at(next_++).at("said"));
    return Error{ErrorCode::dependency, "the receipt holds no verdict for what the judge is now asked"};
  } catch (const std::exception&) {
    return Error{ErrorCode::bad_input, "the receipt's recorded verdicts cannot be read"};
  }

  nlohmann::json transcript_;
  HmacKey key_;
  std::string family_;
  mutable std::size_t next_ = 0;
};

}  // namespace evigate
