#include "text/citations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "text/unicode.hpp"

namespace evigate::text {
namespace {

using Citations = std::vector<Citation>;

constexpr std::string_view number_list = R"(#?\d{1,3}(?:(?: ?[,;&–~-] ?|,? and |,? or )#?\d{1,3})*)";
constexpr std::string_view bracketed = R"(\[[^\[\]\n]+\]|【[^【】\n]+】|\([^()\n]+\))";
constexpr std::size_t max_range = 50;

const Pattern& own_label() {
  static const Pattern pattern(fmt::format(R"((?m)^[ \t]*(?:\[(?:{0} ?)?(\d{{1,3}})\]:?|{0} ?(\d{{1,3}}) ?:)[ \t]*)",
                                           lexicon_expression("passage_noun")));
  return pattern;
}

std::size_t to_number(std::string_view digits) {
  std::size_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

/// The numbers in "1, 3-5 and 7".
std::vector<std::size_t> numbers_in(std::string_view list) {
  static const Pattern digits(R"(\d+)");
  static const Pattern dash("^ ?[–~-] ?$");
  std::vector<std::size_t> numbers;
  std::size_t from = 0;
  while (const auto match = digits.find(list, from)) {
    const std::size_t number = to_number(match->of(list));
    if (!numbers.empty() && dash.matches(Span{from, match->start}.of(list)) && number - numbers.back() <= max_range) {
      while (numbers.back() + 1 < number) numbers.push_back(numbers.back() + 1);
    }
    numbers.push_back(number);
    from = match->end;
  }
  return numbers;
}

Citations cite_numbers(std::string_view list, const PassageNames& names) {
  Citations citations;
  for (const std::size_t number : numbers_in(list)) {
    citations.push_back({.label = std::to_string(number), .passages = names.by_number(number)});
  }
  return citations;
}

bool all_resolve(const Citations& citations) {
  return std::ranges::none_of(citations, [](const Citation& citation) { return citation.passages.empty(); });
}

/// Ids between commas: "pol_4, ev_10". An unknown one counts if it looks like an id.
Citations cite_ids(std::string_view inside, const PassageNames& names) {
  static const Pattern field(R"([^,;\s](?:[^,;]*[^,;\s])?)");
  static const Pattern looks_like_id(R"(^\pL[\w.:/#-]*(?:\d|_\w+|\.(?:pdf|md|txt|docx?|html?))$)");
  Citations citations;
  for (auto match = field.find(inside); match; match = field.find(inside, match->end)) {
    const std::string_view id = match->of(inside);
    auto passages = names.by_id(id);
    if (passages.empty() && !looks_like_id.matches(id)) return {};
    if (passages.empty() && id.find('.') != std::string_view::npos) passages = names.by_source(id);
    citations.push_back({.label = std::string(id), .passages = std::move(passages)});
  }
  return citations;
}

/// What stands between brackets, read as citations. Empty if it is ordinary text.
Citations read_marker(std::string_view inside, bool square, const PassageNames& names) {
  static const std::string noun = lexicon_expression("passage_noun");
  static const Pattern numbers(fmt::format(R"(^\^?({})(?:[:†]\S*)?$)", number_list));
  static const Pattern zero_based(R"(^ID: ?(\d{1,4})$)");
  static const Pattern named_numbers(
      fmt::format(R"(^(?:see |from |per |{2}: ?)?{0}[ _:-]*({1}(?:(?:[,;]|,? and| &) ?{0}[ _:-]*{1})*)(?:번)?$)", noun,
                  number_list, lexicon_expression("source_prefix")));
  static const Pattern source(fmt::format(R"(^{} ?[:：] ?(.+)$)", lexicon_expression("source_prefix")));
  if (auto passages = square ? names.by_id(inside) : std::vector<std::size_t>{};
      !passages.empty() && !numbers.matches(inside)) {
    return {{.label = std::string(inside), .passages = std::move(passages)}};
  }
  if (const auto match = square ? numbers.capture(inside) : std::nullopt) {
    return cite_numbers(match->group.of(inside), names);
  }
  if (const auto match = zero_based.capture(inside)) {
    return {{.label = std::string(inside), .passages = names.by_position(to_number(match->group.of(inside)))}};
  }
  Citations ids = cite_ids(inside, names);
  const bool ids_resolve = !ids.empty() && all_resolve(ids) && !is_digit(inside.front());
  if (ids_resolve) return ids;
  if (const auto match = named_numbers.capture(inside)) return cite_numbers(match->group.of(inside), names);
  if (const auto match = source.capture(inside)) {
    const std::string_view name = match->group.of(inside);
    if (ids = cite_ids(name, names); !ids.empty() && all_resolve(ids)) return ids;
    return {{.label = std::string(name), .passages = names.by_any(name)}};
  }
  return square ? ids : Citations{};
}

/// Where the identifier that ends at `end` starts.
std::size_t identifier_start(std::string_view text, std::size_t end) {
  const auto belongs = [](char c) { return c == '_' || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'); };
  while (end > 0 && belongs(text[end - 1])) --end;
  return end;
}

/// Whether brackets that could be a marker are the sources' own notation: `items[2]`, "[12]".
bool is_notation(std::string_view text, Span marker, const Citations& citations, const PassageNames& names) {
  const std::size_t start = identifier_start(text, marker.start);
  const bool attached = start < marker.start && text[marker.start] == '[';
  if (attached && marker.of(text) == "[0]") return true;
  if (attached && is_digit(text[marker.start + 1]) && names.quoted(Span{start, marker.end}.of(text))) {
    // A footnote copied from a passage cites nothing; nor does an index.
    return true;
  }
  return !all_resolve(citations) && names.quoted(marker.of(text));
}

struct Marker {
  Span whole;    ///< What a finding points at.
  Span removed;  ///< What leaves the text.
  Citations citations;
};

std::optional<Marker> bracketed_marker(std::string_view text, Span brackets, const PassageNames& names) {
  const std::size_t opener = character_at(text, brackets.start).end - brackets.start;
  const std::string_view inside = trimmed(Span{brackets.start + opener, brackets.end - opener}.of(text));
  if (inside.empty() || inside.size() > 200) return std::nullopt;
  Citations citations = read_marker(inside, text[brackets.start] != '(', names);
  if (citations.empty() || is_notation(text, brackets, citations, names)) return std::nullopt;
  return Marker{brackets, brackets, std::move(citations)};
}

/// "Passage 2 says…": the noun stays, so that the sentence still reads.
std::optional<Marker> prose_marker(std::string_view text, const Pattern::Match& match, const PassageNames& names) {
  const Character after = character_at(text, match.whole.end);
  const bool runs_on = after.script == Script::digit || after.script == Script::letter ||
                       (after.code == U'.' && character_at(text, after.end).script == Script::digit);
  if (runs_on || character_before(text, match.whole.start).script != Script::none) return std::nullopt;
  Citations citations = cite_numbers(match.group.of(text), names);
  // "Document 7" may be a thing in the world, and "자료 3건" is a count; "passage 7" is neither.
  const bool surely_cites = ascii_lower(match.whole.of(text)).starts_with("passage");
  const bool counts = after.script == Script::hangul && !text.substr(match.whole.end).starts_with("에");
  if (!surely_cites && (counts || !all_resolve(citations))) return std::nullopt;
  return Marker{match.whole, match.group, std::move(citations)};
}

}  // namespace

PassageNames::PassageNames(std::span<const Passage> passages) : passages_(passages), has_own_label_(passages.size()) {
  static const Pattern brackets{std::string(bracketed)};
  for (std::size_t i = 0; i < passages.size(); ++i) {
    const Passage& passage = passages[i];
    ids_[folded(passage.id)].push_back(i);
    if (!passage.item.empty() && passage.item != passage.id) ids_[folded(passage.item)].push_back(i);
    const std::size_t label_size = opening_label_size(passage.text);
    for (auto found = brackets.find(passage.text, label_size); found; found = brackets.find(passage.text, found->end)) {
      brackets_.insert(found->of(passage.text));
      brackets_.insert(Span{identifier_start(passage.text, found->start), found->end}.of(passage.text));
    }
    if (label_size == 0) continue;
    has_own_label_[i] = true;
    // One string may hold several labelled passages.
    for (auto match = own_label().capture(passage.text); match;
         match = own_label().capture(passage.text, match->whole.end)) {
      auto& labelled = own_labels_[to_number(match->group.of(passage.text))];
      if (labelled.empty() || labelled.back() != i) labelled.push_back(i);
    }
  }
}

std::vector<std::size_t> PassageNames::by_id(std::string_view id) const {
  const auto found = ids_.find(folded(id));
  return found == ids_.end() ? std::vector<std::size_t>{} : found->second;
}

std::vector<std::size_t> PassageNames::by_number(std::size_t number) const {
  if (const auto found = own_labels_.find(number); found != own_labels_.end()) return found->second;
  auto passages = by_id(std::to_string(number));
  if (passages.empty() && number > 0) {
    passages = by_position(number - 1);
    // A passage whose id is another number does not answer to its position.
    std::erase_if(passages, [&](std::size_t i) {
      const std::string& id = passages_[i].id;
      return !id.empty() && id.size() <= 3 && std::ranges::all_of(id, is_digit);
    });
  }
  std::erase_if(passages, [&](std::size_t i) { return has_own_label_[i]; });
  return passages;
}

std::vector<std::size_t> PassageNames::by_position(std::size_t zero_based) const {
  return zero_based < passages_.size() ? std::vector{zero_based} : std::vector<std::size_t>{};
}

std::vector<std::size_t> PassageNames::by_source(std::string_view name) const {
  static const Pattern page(lexicon_expression("page_suffix"));
  constexpr std::size_t header_bytes = 200;
  if (const auto suffix = page.find(name)) name = name.substr(0, suffix->start);
  const std::string wanted = folded(trimmed(name));
  std::vector<std::size_t> passages;
  for (std::size_t i = 0; i < passages_.size() && !wanted.empty(); ++i) {
    const Passage& passage = passages_[i];
    const std::string header =
        passage.id + '\n' + passage.source + '\n' + std::string(clipped(passage.text, header_bytes));
    if (folded(header).find(wanted) != std::string::npos) passages.push_back(i);
  }
  return passages;
}

std::vector<std::size_t> PassageNames::by_any(std::string_view name) const {
  if (!name.empty() && name.size() <= 3 && std::ranges::all_of(name, is_digit)) return by_number(to_number(name));
  const auto passages = by_id(name);
  return passages.empty() ? by_source(name) : passages;
}

std::size_t opening_label_size(std::string_view passage) {
  const auto label = own_label().find(clipped(passage, 48));
  return label && label->start == 0 ? label->end : 0;
}

CitedText lift_citations(const Block& block, const PassageNames& names) {
  static const Pattern candidate(fmt::format("{}|{}( {})", bracketed, lexicon_expression("passage_noun"), number_list));
  const std::string_view text = block.text.str();
  if (block.kind == Block::Kind::code) return {block.text, {}};
  CitedText cited;
  std::size_t copied = 0;
  auto code = block.code.begin();
  for (std::size_t from = 0; const auto match = candidate.capture(text, from);) {
    while (code != block.code.end() && code->end <= match->whole.start) ++code;
    std::optional<Marker> marker;
    if (code == block.code.end() || !code->overlaps(match->whole)) {
      marker = match->group == match->whole ? bracketed_marker(text, match->whole, names)
                                            : prose_marker(text, *match, names);
    }
    from = marker ? marker->whole.end : character_at(text, match->whole.start).end;
    if (!marker) continue;
    std::size_t kept_end = marker->removed.start;
    while (kept_end > copied && text[kept_end - 1] == ' ') --kept_end;
    // "[1], [2]" leaves no comma behind.
    const bool between_markers = copied > 0 && Span{copied, kept_end}.of(text) == ",";
    if (!between_markers) cited.text.append(block.text, {copied, kept_end});
    copied = marker->removed.end;
    for (Citation& citation : marker->citations) {
      citation.span = block.text.locate(marker->whole);
      cited.citations.push_back({cited.text.str().size(), std::move(citation)});
    }
    if (character_at(text, copied).script == Script::letter) cited.text.append_inserted(" ");
  }
  cited.text.append(block.text, {copied, text.size()});
  return cited;
}

}  // namespace evigate::text
