#include "text/lexicon.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <stdexcept>

#include "embedded.hpp"
#include "evigate/core/hash.hpp"

namespace evigate::text {
namespace {

using Sections = std::map<std::string_view, std::vector<std::string_view>>;

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

Sections read_sections() {
  const RE2 header(R"(\[[a-z_]+\])");
  Sections sections;
  for (const std::string_view file : {embedded::lexicon_en(), embedded::lexicon_ko()}) {
    std::string_view section;
    for (const std::string_view line : split(file, '\n')) {
      if (RE2::FullMatch(line, header)) {
        section = line.substr(1, line.size() - 2);
      } else if (!line.starts_with('#')) {
        sections[section].push_back(line);
      }
    }
  }
  return sections;
}

RE2::Options pattern_options() {
  RE2::Options options;
  options.set_case_sensitive(false);
  options.set_log_errors(false);
  options.set_max_mem(std::int64_t{64} << 20U);
  return options;
}

/// The languages that we list need only these letters, and they compile a hundred times faster
/// than all of Unicode's.
std::string with_short_letter_class(std::string_view expression) {
  constexpr std::string_view letters = "a-z가-힣";
  std::string shortened;
  bool in_class = false;
  for (std::size_t i = 0; i < expression.size(); ++i) {
    if (expression.substr(i).starts_with("\\pL")) {
      shortened += in_class ? std::string(letters) : fmt::format("[{}]", letters);
      i += 2;
    } else if (expression[i] == '\\') {
      shortened += expression.substr(i++, 2);
    } else {
      in_class = expression[i] == '[' || (in_class && expression[i] != ']');
      // People and models type either apostrophe.
      const std::string_view apostrophes = in_class ? "'’" : "['’]";
      shortened += expression[i] == '\'' ? apostrophes : expression.substr(i, 1);
    }
  }
  return shortened;
}

Span span_in(std::string_view text, re2::StringPiece piece) {
  const auto start = static_cast<std::size_t>(piece.data() - text.data());
  return {start, start + piece.size()};
}

}  // namespace

Pattern::Pattern(const std::string& expression) : compiled_(with_short_letter_class(expression), pattern_options()) {
  if (!compiled_.ok()) throw std::logic_error("a built-in pattern is invalid: " + compiled_.error());
}

bool Pattern::matches(std::string_view text) const { return RE2::PartialMatch(text, compiled_); }

std::optional<Span> Pattern::find(std::string_view text, std::size_t from) const {
  re2::StringPiece whole;
  if (from >= text.size() || !compiled_.Match(text, from, text.size(), RE2::UNANCHORED, &whole, 1)) {
    return std::nullopt;
  }
  return span_in(text, whole);
}

std::optional<Pattern::Match> Pattern::capture(std::string_view text, std::size_t from) const {
  std::vector<re2::StringPiece> groups(static_cast<std::size_t>(compiled_.NumberOfCapturingGroups()) + 1);
  if (from >= text.size() ||
      !compiled_.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()))) {
    return std::nullopt;
  }
  const auto group = std::find_if(groups.begin() + 1, groups.end(), [](auto piece) { return piece.data() != nullptr; });
  return Match{span_in(text, groups[0]), span_in(text, group == groups.end() ? groups[0] : *group)};
}

const std::vector<std::string_view>& lexicon_lines(std::string_view section) {
  static const Sections sections = read_sections();
  return sections.at(section);
}

std::vector<std::string_view> split_fields(std::string_view line) { return split(line, ' '); }

WordSet lexicon_words(std::string_view section) {
  WordSet words;
  for (const std::string_view line : lexicon_lines(section)) {
    for (const std::string_view word : split_fields(line)) words.emplace(word);
  }
  return words;
}

WordMap<double> lexicon_values(std::string_view section) {
  WordMap<double> values;
  for (const std::string_view line : lexicon_lines(section)) {
    const auto fields = split_fields(line);
    double value = 0;
    std::from_chars(fields[0].begin(), fields[0].end(), value);
    for (std::size_t i = 1; i < fields.size(); ++i) values.emplace(fields[i], value);
  }
  return values;
}

std::string lexicon_expression(std::string_view section) {
  return fmt::format("(?:{})", fmt::join(lexicon_lines(section), "|"));
}

std::string lexicon_revision() {
  static const std::string revision =
      Digest().add(embedded::lexicon_en()).add(embedded::lexicon_ko()).hex().substr(0, 12);
  return revision;
}

}  // namespace evigate::text
