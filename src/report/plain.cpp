// Sheets as text and as Markdown.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "report/sheet.hpp"

namespace evigate::report {
namespace {

/// Enough to act on, and within the 65,536 characters of a pull request's comment.
constexpr std::size_t most_rows = 40;
constexpr std::size_t longest_cell = 200;

std::span<const std::vector<std::string>> shown_rows(const Table& table) {
  return std::span(table.rows).first(std::min(table.rows.size(), most_rows));
}

std::string rest_of(const Table& table) {
  return table.rows.size() > most_rows ? fmt::format("and {} more\n", table.rows.size() - most_rows) : "";
}

std::string brief(std::string_view cell) {
  return printable(clipped(cell, longest_cell)) + (cell.size() > longest_cell ? "…" : "");
}

/// No text can become markup, a link, a mention or another cell.
std::string inert(std::string_view text) {
  std::string out;
  const std::string plain = brief(text);
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const std::string_view rest = std::string_view(plain).substr(at);
    if (contains(std::string_view("\\`*_[]<>|~&#!$"), plain[at])) out += '\\';
    out += plain[at];
    // GitHub makes links of these even when they are escaped.
    if (rest.starts_with('@') || rest.starts_with('#') || rest.starts_with("://") || rest.starts_with("ww."))
      out += "&#8203;";
  }
  return out;
}

}  // namespace

std::string render_text(const Sheet& sheet) {
  std::string out = fmt::format("{}: {}\n", sheet.title, printable(sheet.verdict));
  for (const std::string& note : sheet.notes) out += fmt::format("  {}\n", printable(note));
  for (const Table& table : sheet.tables) {
    if (table.rows.empty()) continue;
    std::vector<std::vector<std::string>> rows{table.columns};
    for (const auto& row : shown_rows(table))
      std::ranges::transform(row, std::back_inserter(rows.emplace_back()), brief);
    std::vector<std::size_t> widths(table.columns.size());
    for (const auto& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i)
        widths[i] = std::max(widths[i], CodePointIndex(row[i])(row[i].size()));
    }
    out += fmt::format("\n{}\n", table.title);
    for (const auto& row : rows) {
      std::string line;
      for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("  {:<{}}", row[i], widths[i]);
      out += line.erase(line.find_last_not_of(' ') + 1) + '\n';
    }
    out += rest_of(table);
  }
  return out;
}

std::string render_markdown(const Sheet& sheet) {
  std::string out = fmt::format("## {} {}: {}\n\n", sheet.is_good ? "✅" : "❌", sheet.title, inert(sheet.verdict));
  for (const std::string& note : sheet.notes) out += fmt::format("- {}\n", inert(note));
  const auto add_row = [&](const std::vector<std::string>& row) {
    for (const std::string& cell : row) out += fmt::format("| {} ", inert(cell));
    out += "|\n";
  };
  for (const Table& table : sheet.tables) {
    if (table.rows.empty()) continue;
    out += fmt::format("\n### {}\n\n", table.title);
    add_row(table.columns);
    add_row(std::vector<std::string>(table.columns.size(), "---"));
    std::ranges::for_each(shown_rows(table), add_row);
    if (table.rows.size() > most_rows) out += '\n' + rest_of(table);
  }
  return out;
}

std::string render_sheet(const Sheet& sheet, Format format) {
  constexpr std::array renderers{render_text, render_text, render_junit, render_markdown, render_html, render_sarif};
  static_assert(renderers.size() == names_of(Format{}).size());
  return renderers.at(static_cast<std::size_t>(format))(sheet);
}

}  // namespace evigate::report
