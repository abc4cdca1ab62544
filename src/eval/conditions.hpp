#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "evigate/eval/experiment.hpp"

// The ways of generating an answer. Faults throw a Failure.
namespace evigate::eval {

/// The backend cannot do this, and nothing is done in its place.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Attempt {
  const ExperimentPlan& plan;
  const Generator& generator;
  const Case& subject;  ///< Its passages have ids.
  const AuthorityPolicy& policy;
  std::uint64_t seed;
};

struct Written {
  std::string answer;
  std::string system_prompt;
};

Written write_plainly(const Attempt& attempt);
Written write_evidence_first(const Attempt& attempt);
Written write_under_policy(const Attempt& attempt);
Written write_with_boost(const Attempt& attempt);
Written write_with_contrast(const Attempt& attempt);
Written write_and_merge(const Attempt& attempt);

}  // namespace evigate::eval
