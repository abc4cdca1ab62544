#include <fmt/format.h>

#include <algorithm>

#include "embedded.hpp"
#include "evigate/core/hash.hpp"
#include "report/sheet.hpp"
#include "text/unicode.hpp"

namespace evigate::report {
namespace {

/// Bars from zero, each with its interval. A chart of changes has zero in the middle.
std::string chart_of(const std::vector<Bar>& bars) {
  if (bars.empty()) return "";
  double low = 0;
  double high = 0.01;
  for (const Bar& bar : bars) {
    low = std::min(low, bar.estimate.low);
    high = std::max(high, bar.estimate.high);
  }
  if (low < 0) low = -(high = std::max(high, -low));
  const auto x = [&](double value) { return 230 + (440 * (value - low) / (high - low)); };
  std::string svg = fmt::format(
      R"(<svg viewBox="0 0 740 {0}" role="img"><line class="axis" x1="{1:.1f}" x2="{1:.1f}" y1="0" y2="{0}"/>)",
      26 * bars.size(), x(0));
  std::size_t y = 13;
  for (const auto& [label, estimate, is_bad] : bars) {
    svg += fmt::format(R"(<text x="220" y="{}" text-anchor="end">{}</text>)", y + 4, escaped(clipped(label, 40)));
    svg += fmt::format(R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="16"/>)", is_bad ? "bad" : "fine",
                       x(std::min(0.0, estimate.value)), y - 8, std::abs(x(estimate.value) - x(0)));
    svg += fmt::format(R"(<line x1="{0:.1f}" x2="{1:.1f}" y1="{2}" y2="{2}"/>)", x(estimate.low), x(estimate.high), y);
    svg += fmt::format(R"(<text x="735" y="{}" text-anchor="end">{:.1f}</text>)", y + 4, 100 * estimate.value);
    y += 26;
  }
  return svg + "</svg>\n";
}

std::string table_of(const Table& table) {
  if (table.rows.empty()) return "";
  const auto row_of = [](const std::vector<std::string>& cells, const char* tag) {
    std::string row = "<tr>";
    for (const std::string& cell : cells) row += fmt::format("<{0}>{1}</{0}>", tag, escaped(cell));
    return row + "</tr>\n";
  };
  std::string out = fmt::format("<section><h2>{}</h2>\n{}<div class=\"wide\"><table>{}", escaped(table.title),
                                chart_of(table.chart), row_of(table.columns, "th"));
  for (const auto& row : table.rows) out += row_of(row, "td");
  return out + "</table></div></section>\n";
}

/// The text of `shown`, with the parts of it that are in `marks` marked.
std::string marked(std::string_view text, Span shown, std::vector<Span> marks) {
  std::ranges::sort(marks, {}, &Span::start);
  std::string out;
  std::size_t at = shown.start;
  for (const Span mark : marks) {
    const Span part{std::clamp(mark.start, at, shown.end), std::clamp(mark.end, at, shown.end)};
    if (part.empty()) continue;
    out += fmt::format("{}<mark>{}</mark>", escaped(Span{at, part.start}.of(text)), escaped(part.of(text)));
    at = part.end;
  }
  return out + escaped(Span{at, shown.end}.of(text));
}

std::string finding_of(const Finding& finding) {
  return fmt::format(R"(<p class="finding {}"><b>{} {}</b> {}</p>)", name_of(finding.severity), name_of(finding.gate),
                     escaped(finding.code), escaped(finding.message));
}

std::string claim_rows(const CaseResult& result, const Case& subject) {
  std::vector<std::vector<const Finding*>> findings(result.claims.size());
  for (const Finding& finding : result.findings) {
    if (finding.claim) findings.at(*finding.claim).push_back(&finding);
  }
  std::string out;
  for (std::size_t index = 0; index < result.claims.size(); ++index) {
    const ClaimResult& claim = result.claims[index];
    std::vector<Span> faults;
    std::string beside;
    for (const Finding* finding : findings[index]) {
      if (finding->span && finding->severity != Severity::note) faults.push_back(*finding->span);
      beside += finding_of(*finding);
    }
    for (const Evidence& evidence : claim.evidence) {
      beside +=
          fmt::format("<blockquote><cite>{}</cite>{}</blockquote>", escaped(result.passage_ids.at(evidence.passage)),
                      escaped(evidence.span.of(subject.contexts.at(evidence.passage).text)));
    }
    out += fmt::format(R"(<div class="claim {0}"><div><small>{0}</small>{1}</div><div>{2}</div></div>)",
                       name_of(claim.verdict), marked(subject.answer, claim.span, faults), beside);
  }
  return out;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); at = text::character_at(text, at).end) {
    const char32_t code = text::character_at(text, at).code;
    if (contains(std::u32string_view(U"<>&\"'"), code)) {
      out += fmt::format("&#{};", static_cast<unsigned>(code));
    } else {
      const bool is_forbidden =
          (code < U' ' && code != U'\n' && code != U'\t' && code != U'\r') || (code >= 0xFFFD && code <= 0xFFFF);
      out += is_forbidden ? "\uFFFD" : Span{at, text::character_at(text, at).end}.of(text);
    }
  }
  return out;
}

std::string card_of(const CaseResult& result, const Case& subject) {
  std::string out = fmt::format(R"(<article data-result="{0}"><h3><span class="badge {0}">{0}</span> {1})",
                                name_of(result.outcome), escaped(result.id));
  if (result.risk) out += fmt::format(" <small>risk {:.2f}</small>", *result.risk);
  if (result.expected)
    out += fmt::format(" <small>{} {}</small>", result.expected == result.outcome ? "as expected:" : "EXPECTED",
                       name_of(*result.expected));
  out += fmt::format(R"(</h3><p class="question">{}</p>)", escaped(subject.question));
  if (result.error) out += fmt::format(R"(<p class="finding fail">{}</p>)", escaped(result.error->describe()));
  for (const Finding& finding : result.findings) {
    if (!finding.claim || result.withheld) out += finding_of(finding);
  }
  // The answer may repeat what its reader must not see.
  return out + (result.withheld ? "" : claim_rows(result, subject)) + "</article>\n";
}

std::string render_html(const Sheet& sheet) {
  const std::string_view script = embedded::report_script();
  // Only our own script may run, and the page may load nothing.
  std::string out = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
      "content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
      "script-src 'sha256-{0}'\">\n"
      "<title>{1}</title><style>{2}</style></head><body>\n<h1>{1} <span class=\"badge {3}\">{4}</span></h1>\n",
      to_base64(Digest().add(script).bytes()), escaped(sheet.title), embedded::report_style(),
      sheet.is_good ? "accept" : "reject", escaped(sheet.verdict));
  for (const std::string& note : sheet.notes) out += fmt::format("<p>{}</p>\n", escaped(note));
  out += "<nav><input type=\"search\" placeholder=\"Filter by any text\" aria-label=\"Filter\"></nav>\n";
  for (const Table& table : sheet.tables) out += table_of(table);
  return out + fmt::format("{}<script>{}</script></body></html>\n", sheet.cards, script);
}

}  // namespace evigate::report
