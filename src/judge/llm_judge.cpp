#include <fmt/format.h>

#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "evigate/core/hash.hpp"
#include "evigate/judge/llm.hpp"
#include "judge/llm_rulings.hpp"
#include "system/failure.hpp"
#include "system/files.hpp"
#include "system/memo.hpp"
#include "text/sentences.hpp"

namespace evigate {
namespace judge {
namespace {

using Json = nlohmann::json;
using Window = std::vector<Evidence>;

constexpr std::size_t items_per_request = 12;

/// The passages that any of the items may use, in stretches that each fit one request.
std::vector<Window> windows_of(const Inquiry& inquiry, std::span<const Statement> items, std::size_t most_bytes) {
  std::vector<Window> windows;
  std::size_t room = 0;
  for (std::size_t passage = 0; passage < inquiry.passages.size(); ++passage) {
    const std::string_view text = inquiry.passages[passage];
    const auto may_use = [&](const Statement& item) { return item.scope.empty() || contains(item.scope, passage); };
    if (trimmed(text).empty() || std::ranges::none_of(items, may_use)) continue;
    for (const Span part : text::split_to_fit(text, {0, text.size()}, most_bytes)) {
      if (part.size() > room) {
        windows.emplace_back();
        room = most_bytes;
      }
      windows.back().push_back({passage, part});
      room -= std::min(room, part.size());
    }
  }
  return windows;
}

/// From one ruling for each window. Support must be quoted truly, and be contradicted nowhere.
Judgement conclude(const std::vector<Ruling>& rulings) {
  Judgement judgement{.verdict = Verdict::unsupported, .reason = "the language model finds no support for it"};
  for (const Ruling& ruling : rulings) {
    if (ruling.verdict == 2) {
      return {.verdict = Verdict::contradicted,
              .evidence = ruling.quoted,
              .reason = ruling.quoted.empty() ? "the language model finds it contradicted" : "says otherwise"};
    }
    if (ruling.verdict != 0 || judgement.verdict == Verdict::supported) continue;
    judgement = ruling.quoted.empty() || ruling.misquotes
                    ? Judgement{.reason = "the language model calls it supported, but its quote is not in the passages"}
                    : Judgement{.verdict = Verdict::supported,
                                .evidence = ruling.quoted,
                                .reason = "follows from the quoted evidence"};
  }
  return judgement;
}

class LlmJudge final : public Judge {
 public:
  LlmJudge(std::shared_ptr<const Judge> first, std::shared_ptr<const Generator> model, LlmJudgeOptions options)
      : first_(std::move(first)), model_(std::move(model)), options_(std::move(options)) {}

  [[nodiscard]] Identity identity() const override {
    Identity identity = model_identity();
    const Identity first = first_->identity();
    const std::scoped_lock lock(mutex_);
    identity.revision = fmt::format("after {} {}{}{}", first.name, first.revision, refused_.empty() ? "" : ", without ",
                                    fmt::join(refused_, ", "));
    identity.configuration += fmt::format(" {} {} {} {}", first.configuration, options_.doubtful_from,
                                          options_.doubtful_until, options_.window_bytes);
    identity.is_deterministic = false;
    identity.is_remote = true;
    return identity;
  }

  [[nodiscard]] Status get_ready() const override { return first_->get_ready(); }

  [[nodiscard]] Result<std::vector<Judgement>> judge(const Inquiry& inquiry,
                                                     const Testimony& testimony) const override {
    return guarded([&] {
      std::vector<Judgement> judgements = must(ask(*first_, inquiry, testimony));
      std::vector<Judgement*> open;
      std::vector<Statement> items;
      for (std::size_t i = 0; i < judgements.size(); ++i) {
        const double risk = judgements[i].risk.value_or(-1);
        if (judgements[i].verdict != Verdict::unverified &&
            (risk < options_.doubtful_from || risk > options_.doubtful_until))
          continue;
        open.push_back(&judgements[i]);
        items.push_back(testimony.statements[i]);
      }
      for (std::size_t start = 0; start < items.size(); start += items_per_request) {
        const auto rulings = rule(support_task(), inquiry,
                                  std::span(items).subspan(start, std::min(items_per_request, items.size() - start)));
        for (std::size_t i = 0; i < rulings.size(); ++i) {
          Judgement& judgement = *open[start + i];
          Judgement said = conclude(rulings[i]);
          said.invents_specifics = judgement.invents_specifics;
          said.unrelated = std::move(judgement.unrelated);
          judgement = std::move(said);
        }
      }
      return judgements;
    });
  }

  [[nodiscard]] Result<std::optional<std::vector<Conflict>>> find_conflicts(const Inquiry& inquiry) const override {
    if (auto found = first_->find_conflicts(inquiry); !found || found->has_value()) return found;
    return guarded([&] {
      std::vector<Conflict> conflicts;
      for (const Ruling& ruling : rule_on_question(conflict_task(), inquiry)) {
        const auto other = std::ranges::find_if(
            ruling.quoted, [&](const Evidence& each) { return each.passage != ruling.quoted[0].passage; });
        if (ruling.verdict == 1 && other != ruling.quoted.end()) conflicts.push_back({ruling.quoted[0], *other, 1});
      }
      return std::optional(conflicts);
    });
  }

  [[nodiscard]] Result<std::optional<Answerability>> answerability(const Inquiry& inquiry) const override {
    if (auto found = first_->answerability(inquiry); !found || found->has_value()) return found;
    return guarded([&] {
      std::optional<Answerability> found = Answerability{.certain = true};
      for (const Ruling& ruling : rule_on_question(answerability_task(), inquiry)) {
        if (ruling.verdict == 1 && !ruling.quoted.empty())
          return std::optional(Answerability{true, true, 1, ruling.quoted});
        if (ruling.verdict == 1) found.reset();
      }
      return found;
    });
  }

 private:
  [[nodiscard]] Identity model_identity() const {
    return model_identity_.get([&] { return model_->identity(); });
  }

  [[nodiscard]] std::vector<Ruling> rule_on_question(const Task& task, const Inquiry& inquiry) const {
    return rule(task, inquiry, std::array{Statement{inquiry.question}})[0];
  }

  /// For each item, a ruling from each window.
  [[nodiscard]] std::vector<std::vector<Ruling>> rule(const Task& task, const Inquiry& inquiry,
                                                      std::span<const Statement> items) const {
    std::vector<std::vector<Ruling>> rulings(items.size());
    for (const Window& window : windows_of(inquiry, items, options_.window_bytes)) {
      const Json kept = recall_or_ask(Docket(task, inquiry, window, items));
      const auto refused = kept.at("refused").get<std::vector<std::string>>();
      for (std::size_t i = 0; i < items.size(); ++i) {
        const Json& said = kept.at("rulings").at(i);
        Ruling& ruling =
            rulings[i].emplace_back(Ruling{.verdict = said.at("verdict"), .misquotes = said.at("misquotes")});
        for (const Json& place : said.at("quoted")) ruling.quoted.push_back({place.at(0), {place.at(1), place.at(2)}});
      }
      const std::scoped_lock lock(mutex_);
      refused_.insert(refused.begin(), refused.end());
    }
    return rulings;
  }

  [[nodiscard]] Json recall_or_ask(const Docket& docket) const {
    const Identity model = model_identity();
    const std::string key = Digest().add_field(model.name).add_field(model.configuration).add(docket.digest()).hex();
    if (auto kept = memory_.find(key)) return *std::move(kept);
    const std::filesystem::path file = options_.cache / (key + ".json");
    Json kept = options_.cache.empty() ? Json() : Json::parse(std::ifstream(file), nullptr, false);
    if (!kept.is_object()) {
      kept = ask_model(docket);
      if (!options_.cache.empty()) system::write_file(file, kept.dump(), system::private_mode);
    }
    memory_.store(key, kept);
    return kept;
  }

  /// Asks once more if a verdict is missing, and then fails: a missing verdict is never a pass.
  [[nodiscard]] Json ask_model(const Docket& docket) const {
    GenerationRequest request = docket.request();
    for (int attempt = 0; attempt < 2; ++attempt) {
      const Generation reply = must(model_->generate(request));
      Json kept = {{"refused", reply.refused_options}, {"rulings", Json::array()}};
      const auto rulings = docket.read(reply.text);
      for (const std::optional<Ruling>& ruling : rulings) {
        if (!ruling) break;
        Json& said = kept["rulings"].emplace_back(
            Json{{"verdict", ruling->verdict}, {"misquotes", ruling->misquotes}, {"quoted", Json::array()}});
        for (const Evidence& place : ruling->quoted)
          said["quoted"].push_back({place.passage, place.span.start, place.span.end});
      }
      if (kept["rulings"].size() == rulings.size()) return kept;
      request.messages[0].content += "\nWrite nothing but that object, and leave no id out.";
      if (reply.hit_token_limit) request.max_tokens *= 2;
    }
    throw Failure({ErrorCode::dependency, "the language model did not give a verdict for every claim", "",
                   "use a stronger model, or the built-in judge"});
  }

  std::shared_ptr<const Judge> first_;
  std::shared_ptr<const Generator> model_;
  LlmJudgeOptions options_;
  system::Lazy<Identity> model_identity_;
  system::Memo<Json> memory_{10'000};
  mutable std::mutex mutex_;
  mutable std::set<std::string> refused_;
};

}  // namespace
}  // namespace judge

std::shared_ptr<const Judge> make_llm_judge(std::shared_ptr<const Judge> first, std::shared_ptr<const Generator> model,
                                            LlmJudgeOptions options) {
  return std::make_shared<judge::LlmJudge>(std::move(first), std::move(model), std::move(options));
}

}  // namespace evigate
