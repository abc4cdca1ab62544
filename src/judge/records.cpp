#include "judge/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <utility>

#include "text/lexicon.hpp"
#include "text/sentences.hpp"
#include "text/unicode.hpp"

namespace evigate::judge {
namespace {

using Json = nlohmann::json;

/// Tells how far the parser has read, which its events do not.
struct TrackingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  std::string_view text;
  std::size_t at;
  std::size_t* reached;

  reference operator*() const { return text[at]; }
  TrackingIterator& operator++() {
    *reached = ++at;
    return *this;
  }
  bool operator==(const TrackingIterator& other) const { return at == other.at; }
};

std::string in_words(std::string_view key) {
  std::string words;
  for (const char c : clipped(key, 60)) {
    if (!words.empty() && c >= 'A' && c <= 'Z' && words.back() >= 'a' && words.back() <= 'z') words += key_joint;
    words += c == '_' ? ' ' : c;
  }
  return words;
}

/// "9:0-17:0" reads better as "9:00-17:00".
std::string with_full_minutes(std::string value) {
  static const RE2 short_minutes(R"(\b(\d{1,2}):(\d)\b)");
  RE2::GlobalReplace(&value, short_minutes, R"(\1:0\2)");
  return value;
}

struct Field {
  std::string key;
  std::string value;
  Span span;
};

struct Container {
  std::string name;
  bool is_array = false;
  bool has_containers = false;
  std::vector<Field> fields{};
};

class RecordWriter final : public nlohmann::json_sax<Json> {
 public:
  RecordWriter(std::string_view passage, std::size_t start) : passage_(passage), reached_(start), consumed_(start) {}

  std::size_t* reached() { return &reached_; }
  std::vector<RecordLine> finish() && {
    std::ranges::stable_sort(lines_, {}, [](const RecordLine& line) { return line.span.start; });
    return std::move(lines_);
  }

  bool null() override { return add("unknown"); }
  bool boolean(bool value) override { return add(value ? "yes" : "no"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& written) override { return add(written); }
  bool string(string_t& value) override { return add(value.size() < 40 ? with_full_minutes(value) : value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool key(string_t& name) override {
    key_ = in_words(name);
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(false); }
  bool start_array(std::size_t /*size*/) override { return open(true); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr std::size_t max_depth = 64;
  static constexpr std::size_t short_value = 40;
  static constexpr std::size_t max_grouped = 16;

  bool add(std::string value) {
    if (open_.empty()) return false;
    Span span{std::min(passage_.find_first_not_of(", \t\r\n", consumed_), reached_), reached_};
    // The parser reads one character past a number.
    if (std::string_view(",]}").find(passage_[span.end - 1]) != std::string_view::npos) --span.end;
    open_.back().fields.push_back({std::exchange(key_, {}), std::move(value), trimmed(passage_, span)});
    consumed_ = reached_;
    return true;
  }

  bool open(bool is_array) {
    std::string name = std::exchange(key_, {});
    if (!open_.empty()) {
      Container& parent = open_.back();
      parent.has_containers = true;
      if (parent.is_array) name = parent.name;
    }
    open_.push_back({.name = std::move(name), .is_array = is_array});
    consumed_ = reached_;
    return open_.size() <= max_depth;
  }

  bool close() {
    const Container container = std::move(open_.back());
    open_.pop_back();
    consumed_ = reached_;
    const bool is_small =
        !container.has_containers && container.fields.size() <= max_grouped &&
        std::ranges::all_of(container.fields, [](const Field& field) { return field.value.size() <= short_value; });
    if (is_small && !open_.empty() && !container.fields.empty()) {
      write_group(container);
    } else {
      for (const Field& field : container.fields) write_field(container, field);
    }
    return true;
  }

  /// A small object reads as one line, with the keys that share a value together.
  void write_group(const Container& container) {
    std::vector<std::pair<std::string, std::vector<std::string>>> by_value;
    for (const Field& field : container.fields) {
      auto found = std::ranges::find(by_value, field.value, &decltype(by_value)::value_type::first);
      if (found == by_value.end()) found = by_value.insert(found, {field.value, {}});
      found->second.push_back(field.key);
    }
    std::vector<std::string> parts;
    parts.reserve(by_value.size());
    for (const auto& [value, keys] : by_value) {
      parts.push_back(container.is_array ? value : fmt::format("{}: {}", fmt::join(keys, ", "), value));
    }
    const std::string body = fmt::format("{}", fmt::join(parts, container.is_array ? ", " : "; "));
    lines_.push_back({{container.fields.front().span.start, container.fields.back().span.end},
                      container.name.empty() ? body + "." : fmt::format("{} ({}).", container.name, body)});
  }

  void write_field(const Container& container, const Field& field) {
    const std::string& label = field.key.empty() ? container.name : field.key;
    std::string prefix = label.empty() ? "" : label + ": ";
    if (field.value.size() <= short_value) {
      // In a list of things, a short field says which thing it is of.
      const auto named = std::ranges::find_if(container.fields, [](const Field& other) {
        return other.key == "name" || other.key == "title" || other.key == "이름";
      });
      if (!open_.empty() && !container.is_array && container.fields.size() <= 64 && named != container.fields.end() &&
          &*named != &field) {
        prefix = fmt::format("{} {}", clipped(named->value, short_value), prefix);
      }
      lines_.push_back({field.span, prefix + field.value + "."});
      return;
    }
    std::size_t searched = 0;
    const std::string_view source = field.span.of(passage_);
    for (const Span sentence : text::split_sentences(field.value)) {
      const std::string_view words = sentence.of(field.value);
      // A sentence with escapes in it is not found as written; its evidence is the whole field.
      const std::size_t at = source.substr(searched, (2 * words.size()) + 400).find(words);
      Span span = field.span;
      if (at != std::string_view::npos) span = {span.start + searched + at, span.start + searched + at + words.size()};
      searched = std::min(source.size(), searched + words.size() + (at == std::string_view::npos ? 0 : at));
      lines_.push_back({span, std::exchange(prefix, {}) + std::string(words)});
    }
  }

  std::string_view passage_;
  std::size_t reached_;
  std::size_t consumed_;
  std::string key_;
  std::vector<Container> open_;
  std::vector<RecordLine> lines_;
};

}  // namespace

std::optional<std::vector<RecordLine>> read_record(std::string_view passage, Span json) {
  RecordWriter writer(passage, json.start);
  if (!Json::sax_parse(TrackingIterator{passage, json.start, writer.reached()},
                       TrackingIterator{passage, json.end, writer.reached()}, &writer)) {
    return std::nullopt;
  }
  return std::move(writer).finish();
}

}  // namespace evigate::judge
