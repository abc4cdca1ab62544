#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

#include "evigate/core/result.hpp"

namespace evigate {

/// Carries an Error out of deep code. It never leaves the library: `guarded` turns it back.
class Failure : public std::runtime_error {
 public:
  explicit Failure(Error cause) : std::runtime_error(cause.describe()), error(std::move(cause)) {}
  Error error;
};

template <class Value>
Value must(Result<Value> result) {
  if (!result) throw Failure(result.error());
  return *std::move(result);
}

/// Runs `work`. Any exception but a Failure is the fault of something that we depend on.
template <class Work>
auto guarded(Work work) -> Result<decltype(work())> try {
  return work();
} catch (const Failure& failure) {
  return failure.error;
} catch (const std::exception& error) {
  return Error{ErrorCode::dependency, error.what()};
}

}  // namespace evigate
