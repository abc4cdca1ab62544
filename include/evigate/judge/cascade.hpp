#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "evigate/http/endpoint.hpp"
#include "evigate/judge/llm.hpp"
#include "evigate/model/hub.hpp"
#include "evigate/ports/judge.hpp"

namespace evigate {

/// Where on the one calibrated `risk` a claim fails. What rules prove wrong fails under all three.
enum class Profile : std::uint8_t {
  balanced,
  lenient,  ///< Holds false rejects to 5%.
  strict,   ///< Holds false accepts to 5%.
};
constexpr auto names_of(Profile /*unused*/) {
  return std::to_array<std::string_view>({"balanced", "lenient", "strict"});
}

inline constexpr std::string_view rules_only = "rules";
inline constexpr std::string_view no_adapter = "none";
inline constexpr std::size_t max_threads = 1024;

struct JudgeOptions {
  /// A Hugging Face id, a folder, or `rules`, under which what rules cannot settle is `unverified`.
  std::string model{default_model};
  /// A fitted adapter, or `none`. Default: the built-in one, if it was fitted on this model.
  std::filesystem::path adapter{};
  Profile profile = Profile::balanced;
  bool exact = false;       ///< 32-bit floats throughout, in place of 8-bit weights.
  std::size_t threads = 0;  ///< 0: every core.
  HubOptions hub = HubOptions::from_environment();
  std::optional<double> threshold{};  ///< On `risk`, in place of the profile's.
  /// With a URL, `make_pipeline` gives a language model what `model` leaves unverified or doubtful.
  Endpoint llm{};
  LlmJudgeOptions llm_options{};

  /// Rules, and then this language model for every other claim.
  void use(Endpoint endpoint) {
    model = rules_only;
    llm = std::move(endpoint);
  }
};

/// Rules first, then a local model. The model is fetched and loaded when a claim first needs it;
/// if that fails, so does every call that needs it. Link `evigate::judge`.
std::shared_ptr<const Judge> make_judge(JudgeOptions options = {});

}  // namespace evigate
