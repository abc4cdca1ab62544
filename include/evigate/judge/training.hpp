#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "evigate/core/case.hpp"
#include "evigate/core/result.hpp"
#include "evigate/model/hub.hpp"

namespace evigate {

/// Prepares the inputs on which an adapter is fitted: the very claims, evidence, token marks and
/// features that the judge uses. Link `evigate::judge`.
class TrainingInputs {
 public:
  static Result<TrainingInputs> open(std::string_view model, const HubOptions& hub);

  /// A JSON object that names the model's files and the shape of the inputs.
  [[nodiscard]] std::string describe() const;

  /// A JSON object with the case's inputs for one head: `support`, `answerability` or `conflict`.
  [[nodiscard]] Result<std::string> prepare(const Case& example, std::string_view head) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace evigate
