#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>

#include "evigate/ports/generator.hpp"
#include "evigate/ports/judge.hpp"

namespace evigate {

struct LlmJudgeOptions {
  /// A claim whose risk from the first judge lies between these goes to the language model too.
  double doubtful_from = 0.25;
  double doubtful_until = 0.9;
  std::size_t window_bytes = 24'000;  ///< Of passages in one request. More are read in several.
  std::filesystem::path cache{};      ///< A folder that keeps verdicts between runs. It holds no text.
};

/// A language model judges the claims that `first` leaves unverified or doubtful. It must quote its evidence,
/// and a claim whose quote is not in the passages is not supported. Link `evigate::judge`.
std::shared_ptr<const Judge> make_llm_judge(std::shared_ptr<const Judge> first, std::shared_ptr<const Generator> model,
                                            LlmJudgeOptions options = {});

}  // namespace evigate
