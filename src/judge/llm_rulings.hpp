#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/ports/generator.hpp"
#include "evigate/ports/judge.hpp"

// What a language model is asked as a judge, and how its reply is read.
namespace evigate::judge {

struct Task {
  std::string_view instruction;
  std::vector<std::string_view> verdicts;  ///< The one that lets an answer pass comes first.
};

const Task& support_task();
const Task& answerability_task();
const Task& conflict_task();

struct Ruling {
  std::size_t verdict = 0;         ///< In its task's list.
  std::vector<Evidence> quoted{};  ///< Where its quotes stand.
  bool misquotes = false;
};

/// One request: some items to rule on, and the stretches of the passages that the model is shown.
class Docket {
 public:
  Docket(const Task& task, const Inquiry& inquiry, std::span<const Evidence> window, std::span<const Statement> items);

  [[nodiscard]] GenerationRequest request() const;
  /// By item. Nothing where the reply gives no verdict.
  [[nodiscard]] std::vector<std::optional<Ruling>> read(std::string_view reply) const;
  /// Equal for equal requests.
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  [[nodiscard]] std::string body(bool with_ids) const;
  [[nodiscard]] std::string id_of(std::size_t item) const;
  [[nodiscard]] std::optional<Ruling> ruling_in(const nlohmann::json& said, const Statement& item) const;
  void search(const nlohmann::json& value, std::vector<std::optional<Ruling>>& rulings) const;

  const Task& task_;
  const Inquiry& inquiry_;
  std::span<const Evidence> window_;
  std::span<const Statement> items_;
  std::string digest_;
};

}  // namespace evigate::judge
