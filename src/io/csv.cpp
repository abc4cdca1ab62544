#include "io/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "evigate/core/span.hpp"
#include "io/case_fields.hpp"
#include "io/limits.hpp"
#include "io/literal.hpp"
#include "text/unicode.hpp"

namespace evigate::io {
namespace {

using Cells = std::vector<std::string>;

class Records {
 public:
  Records(std::streambuf& input, char separator, std::size_t first_line)
      : input_(input), separator_(separator), next_line_(first_line) {}

  /// False at the end of the input.
  bool read(Cells& cells) {
    line = next_line_;
    fault = nullptr;
    bytes_ = 0;
    cells.clear();
    if (input_.sgetc() == EOF) return false;
    for (int stop = separator_; stop == separator_ && fault == nullptr;) {
      std::string& cell = cells.emplace_back();
      bytes_ += sizeof(Node);
      while (input_.sgetc() == ' ') input_.sbumpc();
      if (input_.sgetc() == '"') read_quoted(cell);
      for (stop = take(); stop != separator_ && stop != '\n' && stop != EOF; stop = take())
        cell += static_cast<char>(stop);
    }
    return true;
  }

  std::size_t line = 0;
  const char* fault = nullptr;  ///< Nothing after it can be trusted.

 private:
  /// Any line end is '\n'.
  int take() {
    if (++bytes_ > max_row_bytes) {
      fault = "the row is longer than 128 MiB";
      return EOF;
    }
    int c = input_.sbumpc();
    if (c == '\r') {
      if (input_.sgetc() == '\n') input_.sbumpc();
      c = '\n';
    }
    next_line_ += c == '\n' ? 1 : 0;
    return c;
  }

  void read_quoted(std::string& cell) {
    input_.sbumpc();
    for (int c = take(); c != '"' || input_.sgetc() == '"'; c = take()) {
      if (c == EOF) return void(fault = fault == nullptr ? "a quotation mark is never closed" : fault);
      if (c == '"') input_.sbumpc();
      cell += static_cast<char>(c);
    }
    // Someone typed a cell that only starts with a quotation.
    const int next = input_.sgetc();
    if (next != separator_ && next != '\r' && next != '\n' && next != EOF) {
      std::string spaces;
      while (input_.sgetc() == ' ') spaces += static_cast<char>(input_.sbumpc());
      if (!contains(std::array<int, 4>{separator_, '\r', '\n', EOF}, input_.sgetc())) cell = '"' + cell + '"' + spaces;
    }
  }

  std::streambuf& input_;
  int separator_;
  std::size_t next_line_;
  std::size_t bytes_ = 0;
};

bool is_blank(const std::string& cell) { return trimmed(cell).empty(); }

Node node_of(std::string cell, const std::string& column, std::size_t line) {
  if (is_blank(cell)) return {.line = line};
  // The apostrophe with which a careful export keeps text from being a formula.
  if (cell.size() > 1 && cell[0] == '\'' && contains(std::string_view("=+-@\t"), cell[1])) cell.erase(0, 1);
  if (const bool is_text =
          contains(std::array{"id", "question", "answer", "reference", "contexts", "generation.system_prompt"}, column);
      !is_text && !names_a_field(column, {})) {
    if (auto parsed = parse_literal(cell, line)) return *std::move(parsed);
  }
  return {.kind = Node::Kind::bare, .line = line, .text = std::move(cell)};
}

/// A column such as `principal.id` belongs inside its block.
void place_cell(Node& row, std::string_view column, Node cell, std::size_t depth = 0) {
  const std::size_t dot = column.find('.');
  if (dot == std::string_view::npos || depth > 4 || (depth == 0 && !is_case_field(column.substr(0, dot)))) {
    row.children.emplace_back(std::move(cell)).key = column;
    return;
  }
  if (cell.kind == Node::Kind::null) return;
  auto block = std::ranges::find(row.children, column.substr(0, dot), &Node::key);
  if (block == row.children.end() || block->kind != Node::Kind::map) {
    block = row.children.insert(row.children.end(),
                                {.kind = Node::Kind::map, .line = row.line, .key = std::string(column.substr(0, dot))});
  }
  place_cell(*block, column.substr(dot + 1), std::move(cell), depth + 1);
}

/// A spreadsheet's heading may be in any letter case.
std::string column_name(const std::string& heading) {
  std::string name = ascii_lower(trimmed(heading));
  std::ranges::replace(name, ' ', '_');
  return is_case_field(name.substr(0, name.find('.'))) ? name : std::string(trimmed(heading));
}

}  // namespace

std::optional<CsvHeader> find_csv_header(std::string_view head, const FieldMap& map, std::size_t least_names) {
  constexpr std::size_t most_title_lines = 30;
  std::optional<CsvHeader> best;
  std::size_t most = least_names - 1;
  for (std::size_t start = 0, line = 1; start < head.size() && line <= most_title_lines && most < 2; ++line) {
    const std::size_t end = std::min(head.find_first_of("\r\n", start), head.size());
    for (const char separator : {',', ';', '\t', '|'}) {
      std::stringbuf text(std::string(head.substr(start, end - start)));
      Cells cells;
      Records(text, separator, line).read(cells);
      const auto names = static_cast<std::size_t>(
          std::ranges::count_if(cells, [&](const std::string& cell) { return names_a_field(cell, map); }));
      if (names > most) best = {start, line, separator};
      most = std::max(most, names);
    }
    start = end + (head.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return best;
}

void parse_csv(std::streambuf& input, const CsvHeader& header, const std::string& file,
               const std::function<void(Result<Node>)>& take) {
  constexpr std::size_t most_columns = 16'384;
  Records records(input, header.separator, header.line);
  Cells headings;
  records.read(headings);
  if (headings.size() > most_columns || !std::ranges::all_of(headings, text::is_utf8))
    fail_at(file, header.line, "the header is not UTF-8, or has more than 16,384 columns", "save it as CSV UTF-8");
  Cells columns(headings.size());
  std::ranges::transform(headings, columns.begin(), column_name);
  const auto fault = [&](std::string message, std::string remedy) {
    take(Error{ErrorCode::bad_input, std::move(message), fmt::format("{}:{}", file, records.line), std::move(remedy)});
  };
  for (Cells cells; records.read(cells);) {
    if (records.fault != nullptr) fail_at(file, records.line, records.fault, "mend the row; nothing after it was read");
    // Files that were joined repeat their header.
    if (cells[0].starts_with("\xEF\xBB\xBF")) cells[0].erase(0, 3);
    if (cells == headings || std::ranges::all_of(cells, is_blank)) continue;
    while (cells.size() > columns.size() && is_blank(cells.back())) cells.pop_back();
    if (cells.size() > columns.size()) {
      fault(fmt::format("the row has {} cells, and the header {}", cells.size(), columns.size()),
            "put quotes around text that holds the separator");
    } else if (!std::ranges::all_of(cells, text::is_utf8)) {
      fault("the row is not UTF-8", "save it as CSV UTF-8");
    } else {
      Node row{.kind = Node::Kind::map, .line = records.line};
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (!columns[i].empty()) place_cell(row, columns[i], node_of(std::move(cells[i]), columns[i], records.line));
      }
      take(std::move(row));
    }
  }
}

}  // namespace evigate::io
