#include "judge/reading.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "judge/records.hpp"
#include "text/citations.hpp"
#include "text/markdown.hpp"
#include "text/sentences.hpp"
#include "text/unicode.hpp"

namespace evigate::judge {
namespace {

constexpr std::size_t max_unit_bytes = 320;

/// A sentence without what does not change its meaning: case, emphasis, spacing, its last stop.
std::string plain_form(std::string_view sentence) {
  std::string plain;
  for (const char c : text::folded(sentence)) {
    if (c == '`' || (c == '*' && (plain.empty() || !text::is_digit(plain.back())))) continue;
    if (!is_ascii_space(c)) {
      plain += c;
    } else if (plain == "-" || plain == "•") {
      plain.clear();
    } else if (!plain.empty() && plain.back() != ' ') {
      plain += ' ';
    }
  }
  plain.erase(plain.find_last_not_of(".! ") + 1);
  return plain;
}

/// From the first bracket that opens a line, or follows a label, to the last closing one.
std::optional<Span> likely_json(std::string_view passage, std::size_t start) {
  static const text::Pattern opener(R"((?m)(?:^|: )[ \t]*(\{\s*"|\[\s*[{"]))");
  const auto match = opener.capture(passage.substr(start));
  const std::size_t last = passage.find_last_of("}]");
  if (!match || last == std::string_view::npos || last < start + match->group.start) return std::nullopt;
  return Span{start + match->group.start, last + 1};
}

}  // namespace

Reading::Reading(std::span<const std::string_view> passages)
    : passages_(passages), unit_ranges_(passages.size()), passage_bytes_(passages.size()) {
  std::vector<std::size_t> order(passages.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
    return passages[a].size() != passages[b].size() ? passages[a].size() > passages[b].size()
                                                    : passages[a] < passages[b];
  });
  for (const std::size_t passage : order) {
    unit_ranges_[passage].start = units_.size();
    add_passage(passage);
    unit_ranges_[passage].end = units_.size();
  }
}

void Reading::add_passage(std::size_t passage) {
  const std::string_view source = passages_[passage];
  const std::size_t start = text::opening_label_size(source);
  const auto json = likely_json(source, start);
  auto record = json ? read_record(source, *json) : std::nullopt;
  if (json && record) {
    add_prose(passage, {start, json->start});
    for (const RecordLine& line : *record) {
      for (const Span piece : text::split_to_fit(line.text, {0, line.text.size()}, max_unit_bytes)) {
        add_unit({passage, line.span}, line.span, std::string(piece.of(line.text)), true);
      }
    }
    add_prose(passage, {json->end, source.size()});
  } else if (!add_table(passage)) {
    add_prose(passage, {start, source.size()});
  }
}

bool Reading::add_table(std::size_t passage) {
  static const text::Pattern rule_under_header(R"((?m)^[ |:]*-[ :-]*\|[ |:-]*\r?$)");
  const std::string_view source = passages_[passage];
  if (!rule_under_header.matches(source)) return false;
  for (const text::Block& block : text::read_markdown(source)) {
    const Span span = block.text.source_span();
    if (block.kind != text::Block::Kind::row) {
      add_prose(passage, span);
      continue;
    }
    const std::string row = block.text.str() + ".";
    sentences_[plain_form(row)].push_back(static_cast<std::uint32_t>(units_.size()));
    for (const Span piece : text::split_to_fit(row, {0, row.size()}, max_unit_bytes)) {
      add_unit({passage, span}, span, std::string(piece.of(row)), true);
    }
  }
  return true;
}

void Reading::add_prose(std::size_t passage, Span span) {
  const std::string_view source = passages_[passage];
  for (const Span relative : text::split_sentences(span.of(source))) {
    const Span sentence{span.start + relative.start, span.start + relative.end};
    if (!text::has_letters_or_digits(sentence.of(source))) continue;
    sentences_[plain_form(sentence.of(source))].push_back(static_cast<std::uint32_t>(units_.size()));
    for (const Span piece : text::split_to_fit(source, sentence, max_unit_bytes)) {
      add_unit({passage, piece}, sentence, std::string(piece.of(source)), false);
    }
  }
}

void Reading::add_unit(Evidence place, Span sentence, std::string words, bool is_structured) {
  const auto index = static_cast<std::uint32_t>(units_.size());
  // As a hyphen, a key's joint lets "TakeOut" match both "take out" and "takeout".
  std::string hyphenated = words;
  std::ranges::replace(hyphenated, key_joint, '-');
  std::ranges::replace(words, key_joint, ' ');
  text::Terms terms = text::terms_of(hyphenated);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (i > 0) pairs_.insert(text::pair_key(terms[i - 1].key, terms[i].key));
    for (const text::Key key : text::offered_keys(terms[i])) {
      auto& posting = postings_[key];
      if (posting.empty() || posting.back() != index) posting.push_back(index);
    }
  }
  passage_bytes_[place.passage] += words.size() + 1;
  total_bytes_ += words.size() + 1;
  units_.push_back({place, sentence, std::move(words), std::move(terms), is_structured});
}

std::vector<std::size_t> Reading::units_with(text::Key key, Scope scope, std::size_t limit) const {
  std::vector<std::size_t> found;
  const auto posting = postings_.find(key);
  if (posting == postings_.end()) return found;
  const auto collect = [&](Span range) {
    auto unit = std::ranges::lower_bound(posting->second, range.start);
    for (; unit != posting->second.end() && *unit < range.end && found.size() < limit; ++unit) found.push_back(*unit);
  };
  if (scope.empty()) collect({0, units_.size()});
  for (const std::size_t passage : scope) collect(unit_ranges_[passage]);
  return found;
}

std::optional<std::vector<std::size_t>> Reading::all_units(Scope scope, std::size_t bytes) const {
  std::size_t size = scope.empty() ? total_bytes_ : 0;
  for (const std::size_t passage : scope) size += passage_bytes_[passage];
  if (size > bytes) return std::nullopt;
  std::vector<std::size_t> all;
  const auto collect = [&](Span range) {
    for (std::size_t unit = range.start; unit < range.end; ++unit) all.push_back(unit);
  };
  if (scope.empty()) collect({0, units_.size()});
  for (const std::size_t passage : scope) collect(unit_ranges_[passage]);
  return all;
}

std::size_t Reading::first_unit(Scope scope) const {
  const auto passage = std::ranges::find_if(scope, [&](std::size_t index) { return !unit_ranges_[index].empty(); });
  return passage == scope.end() ? 0 : unit_ranges_[*passage].start;
}

bool Reading::bears_out(const text::Term& term, Scope scope) const {
  constexpr std::size_t units_to_try = 64;
  for (const text::Key key : {term.key, term.other_key}) {
    for (const std::size_t unit : units_with(key, scope, term.quantity ? units_to_try : 1)) {
      if (text::any_bears_out(units_[unit].terms, term)) return true;
    }
  }
  return false;
}

bool Reading::has_pair(const text::Term& first, const text::Term& second) const {
  return pairs_.contains(text::pair_key(first.key, second.key));
}

std::size_t Reading::frequency(text::Key key) const {
  const auto posting = postings_.find(key);
  return posting == postings_.end() ? 0 : posting->second.size();
}

double Reading::weight(text::Key key) const {
  return std::log(1 + (static_cast<double>(units_.size() + 1) / (static_cast<double>(frequency(key)) + 0.5)));
}

std::optional<std::size_t> Reading::find_sentence(std::string_view sentence, Scope scope) const {
  const auto found = sentences_.find(plain_form(sentence));
  if (found == sentences_.end()) return std::nullopt;
  for (const std::size_t unit : found->second) {
    if (scope.empty() || std::ranges::binary_search(scope, units_[unit].place.passage)) return unit;
  }
  return std::nullopt;
}

}  // namespace evigate::judge
