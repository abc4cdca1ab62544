#include <fmt/format.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

#include "evigate/io/report.hpp"
#include "evigate/policy/disclosure.hpp"
#include "text/unicode.hpp"

namespace evigate {
namespace {

constexpr std::string_view red = "31";
constexpr std::string_view green = "32";
constexpr std::string_view yellow = "33";
constexpr std::string_view dim = "2";
constexpr std::string_view indent = "    ";
constexpr std::size_t max_quoted_bytes = 400;

std::size_t columns_of(char32_t code) {
  const auto point = static_cast<UChar32>(code);
  if ((U_GET_GC_MASK(point) & (U_GC_MN_MASK | U_GC_CF_MASK)) != 0) return 0;
  const auto width = u_getIntPropertyValue(point, UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

std::size_t columns_of(std::string_view words) {
  std::size_t columns = 0;
  for (std::size_t at = 0; at < words.size(); at = text::character_at(words, at).end)
    columns += columns_of(text::character_at(words, at).code);
  return columns;
}

/// Lines of at most `width` columns, broken at spaces where there are any.
std::vector<Span> wrap(std::string_view words, Span span, std::size_t width) {
  std::vector<Span> lines;
  while (!(span = trimmed(words, span)).empty()) {
    std::size_t end = span.start;
    std::size_t last_space = 0;
    for (std::size_t used = 0; end < span.end && words[end] != '\n' && used < width;) {
      if (words[end] == ' ') last_space = end;
      const text::Character character = text::character_at(words, end);
      used += columns_of(character.code);
      end = std::min(character.end, span.end);
    }
    if (end < span.end && !is_ascii_space(words[end]) && last_space != 0) end = last_space;
    lines.push_back(trimmed(words, {span.start, end}));
    span.start = end;
  }
  return lines;
}

class TextReport {
 public:
  TextReport(const CaseResult& result, const Case& subject, TextStyle style)
      : result_(result), case_(subject), style_(style) {}

  std::string write() && {
    write_heading();
    const bool has_own_finding = std::ranges::count(result_.findings, "dependency_failed", &Finding::code) > 0;
    if (result_.error && !has_own_finding) out_ += fmt::format("  {}\n", printable(result_.error->describe()));
    for (const Finding& finding : result_.findings) write_finding(finding);
    return std::move(out_);
  }

 private:
  [[nodiscard]] std::string paint(std::string_view words, std::string_view code) const {
    return style_.colour ? fmt::format("\x1B[{}m{}\x1B[0m", code, words) : std::string(words);
  }

  [[nodiscard]] std::size_t room() const { return std::max<std::size_t>(style_.width, 40) - indent.size() - 3; }

  void write_heading() {
    std::string_view colour = result_.may_ship() ? green : red;
    if (result_.outcome == Outcome::unverified) colour = yellow;
    out_ += fmt::format("{} {}", paint(fmt::format("{:<10}", name_of(result_.outcome)), colour), printable(result_.id));
    if (result_.risk) out_ += paint(fmt::format("  risk {:.2f}", *result_.risk), dim);
    if (result_.expected == result_.outcome) {
      out_ += paint("  as expected", dim);
    } else if (result_.expected) {
      out_ += paint(fmt::format("  EXPECTED {}", name_of(*result_.expected)), red);
    }
    out_ += '\n';
  }

  void write_finding(const Finding& finding) {
    const std::string_view colour = finding.severity == Severity::fail ? red : yellow;
    const std::string title = fmt::format("{} {}{}", name_of(finding.gate), finding.code,
                                          finding.stage.empty() ? "" : " in " + finding.stage);
    out_ += fmt::format("  {}: {}\n", paint(title, finding.severity == Severity::note ? dim : colour),
                        printable(finding.message));
    // The answer may repeat what its reader must not see.
    if (!finding.claim || !finding.span || result_.withheld) return;
    const ClaimResult& claim = result_.claims.at(*finding.claim);
    if (std::exchange(last_claim_, finding.claim) == finding.claim && *finding.span == claim.span) return;
    write_marked({std::min(claim.span.start, finding.span->start), std::max(claim.span.end, finding.span->end)},
                 *finding.span, colour);
    for (const Evidence& evidence : claim.evidence) write_evidence(evidence);
  }

  void write_marked(Span shown, Span marked, std::string_view colour) {
    const std::string_view answer = case_.answer;
    for (const Span line : wrap(answer, shown, room())) {
      const Span mark{std::clamp(marked.start, line.start, line.end), std::clamp(marked.end, line.start, line.end)};
      const std::string before = printable(Span{line.start, mark.start}.of(answer));
      const std::string fault = printable(mark.of(answer));
      out_ += fmt::format("{}> {}{}{}\n", indent, before, paint(fault, colour),
                          printable(Span{mark.end, line.end}.of(answer)));
      if (mark.empty()) continue;
      out_ += fmt::format("{}  {}{}\n", indent, std::string(columns_of(before), ' '),
                          paint(std::string(columns_of(fault), '^'), colour));
    }
  }

  void write_evidence(const Evidence& evidence) {
    const std::string_view whole = evidence.span.of(case_.contexts.at(evidence.passage).text);
    const std::string quote =
        printable(fmt::format("[{}] {}{}", result_.passage_ids.at(evidence.passage), clipped(whole, max_quoted_bytes),
                              whole.size() > max_quoted_bytes ? "…" : ""));
    for (const Span line : wrap(quote, {0, quote.size()}, room()))
      out_ += fmt::format("{}{}\n", indent, paint("| " + std::string(line.of(quote)), dim));
  }

  const CaseResult& result_;
  const Case& case_;
  TextStyle style_;
  std::optional<std::size_t> last_claim_;
  std::string out_;
};

}  // namespace

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view words) {
  if (std::ranges::all_of(words, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(words);
  std::string safe;
  for (std::size_t at = 0; at < words.size();) {
    const text::Character character = text::character_at(words, at);
    const auto point = static_cast<UChar32>(character.code);
    const bool is_unsafe = u_charType(point) == U_CONTROL_CHAR || u_hasBinaryProperty(point, UCHAR_BIDI_CONTROL) != 0;
    if (is_unsafe || character.code == U'\uFFFD') {
      safe += text::is_space(character.code) ? " " : "\uFFFD";
    } else {
      safe += Span{at, character.end}.of(words);
    }
    at = character.end;
  }
  return safe;
}

std::string to_text(const CaseResult& result, const Case& subject, View view, TextStyle style) {
  return TextReport(view == View::end_user ? for_end_user(result) : result, subject, style).write();
}

}  // namespace evigate
