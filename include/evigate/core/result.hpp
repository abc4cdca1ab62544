#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>

namespace evigate {

enum class ErrorCode : std::uint8_t {
  bad_input,   ///< The caller can mend it: a case, a file, an option.
  dependency,  ///< A model, judge, policy server or disk failed.
  deadline,    ///< Our own work ran past the caller's deadline.
};

/// A failure. Verdicts are never errors: a rejected answer is data.
struct Error {
  ErrorCode code = ErrorCode::bad_input;
  std::string message;
  std::string place{};  ///< File, line and field, where known.
  std::string remedy{};

  [[nodiscard]] std::string describe() const {
    return (place.empty() ? "" : place + ": ") + message + (remedy.empty() ? "" : "; " + remedy);
  }
};

/// A value or an Error. Reading the side that is absent throws std::bad_variant_access.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

using Done = std::monostate;
using Status = Result<Done>;

}  // namespace evigate
