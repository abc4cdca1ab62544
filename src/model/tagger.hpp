#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/span.hpp"
#include "evigate/core/time.hpp"
#include "evigate/model/hub.hpp"

namespace evigate::model {

struct Mention {
  Span span;
  std::string type;  ///< Such as PER.
};

/// Finds names with a BERT token classifier. Faults throw. Safe from many threads.
class Tagger {
 public:
  Tagger(const std::string& model, const HubOptions& hub, std::size_t threads);

  /// Whole words, for each text. A long text is read in windows.
  [[nodiscard]] std::vector<std::vector<Mention>> tag(std::span<const std::string_view> texts, Deadline deadline) const;

 private:
  class Runtime;
  std::shared_ptr<Runtime> runtime_;
};

}  // namespace evigate::model
