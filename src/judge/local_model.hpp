#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evigate/judge/cascade.hpp"
#include "judge/adapter.hpp"
#include "judge/probe.hpp"
#include "model/encoder.hpp"
#include "model/tokenizer.hpp"
#include "system/files.hpp"

namespace evigate::judge {

/// A tokenizer, an encoder and an adapter, verified and loaded.
class LocalModel {
 public:
  static Result<std::shared_ptr<const LocalModel>> load(const JudgeOptions& options);

  /// The hashes of the weights and adapter that `options` name. It loads neither.
  static std::string revision(const JudgeOptions& options);

  [[nodiscard]] const model::Tokenizer& tokenizer() const { return tokenizer_; }
  [[nodiscard]] const Adapter& adapter() const { return adapter_; }
  [[nodiscard]] Result<std::vector<Score>> score(std::span<const Probe> probes, Deadline deadline) const;

 private:
  Status choose_adapter(const JudgeOptions& options, const std::string& weights_sha256);

  std::optional<system::MappedFile> adapter_file_;
  Adapter adapter_;
  model::Tokenizer tokenizer_;
  model::Encoder encoder_;
};

}  // namespace evigate::judge
