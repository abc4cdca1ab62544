#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/names.hpp"
#include "evigate/core/time.hpp"
#include "io/node.hpp"

// Typed access to Nodes. Every fault names its file, line and field, and throws Failure.
namespace evigate::io {

class Field {
 public:
  Field(const Node& node, const std::string& file, std::string path)
      : node_(&node), file_(&file), path_(std::move(path)) {}

  [[nodiscard]] const Node& node() const { return *node_; }
  [[nodiscard]] const std::string& file() const { return *file_; }
  [[nodiscard]] std::string place() const;
  [[nodiscard]] Field child(const Node& member) const;
  [[noreturn]] void fail(std::string message, std::string remedy = "") const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] Instant time() const;
  /// A list's elements. Anything else is a list of one.
  [[nodiscard]] std::vector<Field> elements() const;
  [[nodiscard]] std::vector<std::string> texts() const;

  /// Letter case does not matter, nor `-` against `_`.
  template <class Enum>
  [[nodiscard]] Enum choice() const {
    return static_cast<Enum>(index_in(names_of(Enum{})));
  }

  /// Each element, through a function or member function.
  template <class Read>
  [[nodiscard]] auto each(Read read) const {
    std::vector<std::invoke_result_t<Read, const Field&>> values;
    for (const Field& element : elements()) values.push_back(std::invoke(read, element));
    return values;
  }

 private:
  [[nodiscard]] std::size_t index_in(std::span<const std::string_view> names) const;

  const Node* node_;
  const std::string* file_;
  std::string path_;
};

/// A map with a fixed set of keys. Any other key is refused, so that a slip cannot switch a rule off.
class Block {
 public:
  Block(Field field, std::initializer_list<std::string_view> keys);

  /// Nothing if it is absent or null.
  [[nodiscard]] std::optional<Field> find(std::string_view key) const;
  [[nodiscard]] Field require(std::string_view key) const;

  [[nodiscard]] std::string text(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;

  template <class Read>
  [[nodiscard]] auto optional(std::string_view key, Read read) const {
    const auto field = find(key);
    using Value = std::invoke_result_t<Read, const Field&>;
    return field ? std::optional<Value>(std::invoke(read, *field)) : std::nullopt;
  }

  template <class Read>
  [[nodiscard]] auto list(std::string_view key, Read read) const {
    const auto field = find(key);
    return field ? field->each(read) : decltype(field->each(read)){};
  }

 private:
  Field field_;
};

/// Leaves the default where the key is absent.
template <class Value, class Read>
void set(Value& value, const Block& block, std::string_view key, Read read) {
  if (const auto field = block.find(key)) value = std::invoke(read, *field);
}

/// Refuses a map that gives a key twice: one of the two would be lost.
void require_distinct_keys(const Field& map);

}  // namespace evigate::io
