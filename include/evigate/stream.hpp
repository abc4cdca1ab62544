#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "evigate/pipeline.hpp"

namespace evigate {

/// A sentence with its markup and citations, as judged with all that came before it.
struct CheckedSentence {
  Span span{};  ///< In the whole answer.
  std::string text{};
  Outcome outcome = Outcome::unverified;  ///< Show it only on `accept`.
};

namespace detail {

/// Asks about each statement once, however often the growing answer is checked. For one thread.
class OnceJudge final : public Judge {
 public:
  explicit OnceJudge(std::shared_ptr<const Judge> judge) : judge_(std::move(judge)) {}

  [[nodiscard]] Identity identity() const override { return judge_->identity(); }

  [[nodiscard]] Result<std::vector<Judgement>> judge(const Inquiry& inquiry,
                                                     const Testimony& testimony) const override {
    std::map<std::string, Judgement>& known = judgements_[passages_hash(inquiry)];
    const auto key = [](const Statement& statement) {
      return fmt::format("{} {} {}{}", fmt::join(statement.scope, ","), statement.lead.size(), statement.lead,
                         statement.text);
    };
    Testimony news = testimony;
    std::erase_if(news.statements, [&](const Statement& statement) { return known.contains(key(statement)); });
    auto judged = ask(*judge_, inquiry, news);
    if (!judged) return judged;
    for (std::size_t i = 0; i < judged->size(); ++i) known[key(news.statements[i])] = std::move((*judged)[i]);
    std::vector<Judgement> all;
    all.reserve(testimony.statements.size());
    for (const Statement& statement : testimony.statements) all.push_back(known[key(statement)]);
    return all;
  }

  [[nodiscard]] Result<std::optional<std::vector<Conflict>>> find_conflicts(const Inquiry& inquiry) const override {
    if (!conflicts_) conflicts_ = judge_->find_conflicts(inquiry);
    return conflicts_;
  }

  [[nodiscard]] Result<std::optional<Answerability>> answerability(const Inquiry& inquiry) const override {
    if (!answerability_) answerability_ = judge_->answerability(inquiry);
    return answerability_;
  }

 private:
  static std::string passages_hash(const Inquiry& inquiry) {
    Digest digest;
    for (const std::string_view passage : inquiry.passages) digest.add_field(passage);
    return digest.bytes();
  }

  std::shared_ptr<const Judge> judge_;
  mutable std::map<std::string, std::map<std::string, Judgement>> judgements_;
  mutable Result<std::optional<std::vector<Conflict>>> conflicts_{Error{}};
  mutable Result<std::optional<Answerability>> answerability_{Error{}};
};

}  // namespace detail

/// Checks an answer while it is being written. For one thread; the pipeline must outlive it.
class AnswerStream {
 public:
  /// The case's own answer is not used.
  AnswerStream(const Pipeline& pipeline, Case subject)
      : pipeline_(pipeline), previewer_(previewer_of(pipeline)), case_(std::move(subject)) {
    case_.answer.clear();
    case_.now = case_.now.value_or(current_time());
  }

  /// The sentences that these bytes complete. A sentence is complete once the next has begun, since its
  /// citation may follow its full stop.
  std::vector<CheckedSentence> feed(std::string_view bytes) {
    std::string& answer = case_.answer;
    if (answer.size() <= max_answer_bytes) answer += bytes;
    // Each look reads the whole answer, so a long one is looked at less often.
    if (std::ranges::none_of(bytes, is_ascii_space) || answer.size() < looked_at_ + (looked_at_ / 256) ||
        !pipeline_.ports().extractor)
      return {};
    looked_at_ = answer.size();
    const std::string_view whole_words = std::string_view(answer).substr(0, answer.find_last_of(" \t\r\n"));
    const Bundle bundle = with_ids(case_.contexts);
    const auto claims = pipeline_.ports().extractor->extract({whole_words, bundle});
    if (!claims || claims->size() < 2 || is_inside_brackets(whole_words)) return {};
    const std::size_t last_end = (*claims)[claims->size() - 2].text.source_span().end;
    if (last_end <= released_) return {};
    Case preview = case_;
    preview.answer.resize(cut_between(last_end, claims->back().text.source_span().start));
    preview.reference.reset();
    std::erase_if(preview.citations, [&](const GivenCitation& citation) {
      return citation.span && citation.span->end > preview.answer.size();
    });
    return release(previewer_.check(preview), preview.answer.size());
  }

  struct Ending {
    std::vector<CheckedSentence> sentences;
    CaseResult result;
  };

  /// The last sentences, and the result and receipt that `check` gives for the whole answer. That decides:
  /// what follows a sentence can change its verdict.
  Ending finish() {
    CaseResult result = pipeline_.check(case_);
    return {release(result, case_.answer.size()), std::move(result)};
  }

  [[nodiscard]] const Case& subject() const { return case_; }

 private:
  static Pipeline previewer_of(const Pipeline& pipeline) {
    Ports ports = pipeline.ports();
    if (ports.judge) ports.judge = std::make_shared<detail::OnceJudge>(ports.judge);
    return Pipeline(std::move(ports), pipeline.settings());
  }

  /// Then what looks like a new sentence may be the start of a citation.
  static bool is_inside_brackets(std::string_view text) {
    const std::string_view tail = text.substr(text.size() - std::min<std::size_t>(text.size(), 200));
    return tail.find_last_of("[(") + 1 > tail.find_last_of("])") + 1;
  }

  /// A list's bullet or a table's bar goes with the line that it opens.
  [[nodiscard]] std::size_t cut_between(std::size_t end, std::size_t next) const {
    const std::string_view gap = Span{end, std::max(end, next)}.of(case_.answer);
    const std::size_t line_end = gap.rfind('\n');
    return end + (line_end == std::string_view::npos ? gap.rfind(' ') : line_end) + 1;
  }

  static Outcome outcome_of(const CaseResult& result, std::size_t claim) {
    if (result.error) return Outcome::error;
    Severity worst = Severity::note;
    for (const Finding& finding : result.findings) {
      const bool bears_on_all =
          finding.code == "should_abstain" || (!finding.claim && finding.code != "nothing_to_check");
      if (bears_on_all || finding.claim == claim) worst = std::max(worst, finding.severity);
    }
    return std::array{Outcome::accept, Outcome::unverified, Outcome::reject}.at(static_cast<std::size_t>(worst));
  }

  std::vector<CheckedSentence> release(const CaseResult& result, std::size_t until) {
    std::vector<CheckedSentence> sentences;
    const auto add = [&](std::size_t end, Outcome outcome) {
      const Span span{std::exchange(released_, end), end};
      sentences.push_back({span, std::string(span.of(case_.answer)), outcome});
    };
    const std::vector<ClaimResult>& claims = result.claims;
    // A reasoning block is no part of the answer, and nothing has checked it.
    if (released_ == 0 && !claims.empty() && trimmed(case_.answer).starts_with('<'))
      released_ = case_.answer.rfind('>', claims[0].span.start) + 1;
    for (std::size_t i = 0; i < claims.size(); ++i) {
      const std::size_t end = i + 1 < claims.size() ? cut_between(claims[i].span.end, claims[i + 1].span.start) : until;
      if (claims[i].span.end > released_ && end > released_) {
        add(end, outcome_of(result, i));
      } else if (!sentences.empty()) {
        sentences.back().outcome = std::max(sentences.back().outcome, outcome_of(result, i));
      }
    }
    if (released_ < until) add(until, result.may_ship() ? Outcome::accept : result.outcome);
    return sentences;
  }

  const Pipeline& pipeline_;
  Pipeline previewer_;
  Case case_;
  std::size_t released_ = 0;
  std::size_t looked_at_ = 0;
};

}  // namespace evigate
