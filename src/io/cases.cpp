#include "evigate/io/cases.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "evigate/core/pack_index.hpp"
#include "io/case_fields.hpp"
#include "io/csv.hpp"
#include "io/limits.hpp"
#include "io/parsers.hpp"
#include "io/tables.hpp"
#include "system/walk.hpp"

namespace evigate {
namespace {

namespace fs = std::filesystem;
using io::Node;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string extension_of(const fs::path& path) { return ascii_lower(path.extension().string()); }

/// The next line, cut off past the limit on a row. False at the end of the input.
bool read_line(std::streambuf& input, std::string& line) {
  line.clear();
  int c = input.sbumpc();
  if (c == EOF) return false;
  for (; c != EOF && c != '\n' && c != '\r'; c = input.sbumpc()) {
    if (line.size() <= io::max_row_bytes) line += static_cast<char>(c);
  }
  if (c == '\r' && input.sgetc() == '\n') input.sbumpc();
  return true;
}

/// `#`, `//` or a Markdown fence. No JSON value starts so.
bool opens_comment(int c) { return c == '#' || c == '/' || c == '`'; }

/// Reads what stands before the first value, and gives the number of its line.
std::size_t skip_preamble(std::streambuf& input, bool is_json) {
  for (const char byte : byte_order_mark) {
    if (input.sgetc() == static_cast<unsigned char>(byte)) input.sbumpc();
  }
  std::size_t line = 1;
  for (std::string comment; input.sgetc() != EOF;) {
    if (is_json && opens_comment(input.sgetc())) {
      read_line(input, comment);
      ++line;
    } else if (!is_ascii_space(static_cast<char>(input.sgetc())) || (input.sgetc() == '\t' && !is_json)) {
      break;
    } else if (input.sbumpc() == '\n') {
      ++line;
    }
  }
  return line;
}

/// Gives back what was read before a stream.
class Rewound final : public std::streambuf {
 public:
  Rewound(std::string head, std::streambuf& rest) : buffer_(std::move(head)), rest_(rest) { expose(); }

 protected:
  int_type underflow() override {
    buffer_.resize(4096);
    buffer_.resize(static_cast<std::size_t>(rest_.sgetn(buffer_.data(), std::ssize(buffer_))));
    expose();
    return buffer_.empty() ? traits_type::eof() : traits_type::to_int_type(buffer_[0]);
  }

 private:
  void expose() { setg(buffer_.data(), buffer_.data(), std::to_address(buffer_.end())); }
  std::string buffer_;
  std::streambuf& rest_;
};

/// A walked folder may hold the packs, policies and configuration that its cases refer to.
bool is_companion(const Node& row) {
  const auto has_any = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::any_of(row.children, [&](const Node& child) { return contains(keys, ascii_lower(child.key)); });
  };
  const auto is_text = [](const Node& child) {
    return io::names_a_field(child.key, {}) && (child.key != "answer" || child.is_scalar());
  };
  return std::ranges::none_of(row.children, is_text) &&
         has_any({"items", "class", "required", "member_of", "pack", "task_knowledge_requirement", "obligations",
                  "judge", "access_policy", "require_gates", "corpus", "generator", "compare", "server", "conditions",
                  "repeats", "jobs"});
}

}  // namespace

struct CaseReader::State {
  ReadOptions options;
  io::SharedBlocks shared{options.follow_paths};
  std::size_t rows = 0;
  bool is_walking = false;

  std::string last_renaming{};

  [[nodiscard]] Case next_case() { return {.id = std::to_string(++rows), .id_is_position = true}; }

  void give_error(const Error& error, const Sink& sink) { sink({next_case(), error.place, error}); }

  void give_row(Node node, const std::string& file, const std::string& name, const Sink& sink) {
    const io::Field field(node, file, name);
    CaseRow row{next_case(), field.place()};
    try {
      const std::string renaming = io::adopt_shape(node, field, options.map);
      if (!renaming.empty() && options.on_renaming && std::exchange(last_renaming, file + renaming) != file + renaming)
        options.on_renaming(file + ": " + renaming);
      io::read_case(field, shared, options, row.subject);
    } catch (const Failure& failure) {
      row.error = failure.error;
    }
    sink(std::move(row));
  }

  void give_rows(Node node, const std::string& file, const Sink& sink) {
    if (is_walking && is_companion(node)) return;
    const auto give = [&](Node row, const std::string& name) { give_row(std::move(row), file, name, sink); };
    if (!io::expand_table(node, options.map, give)) give(std::move(node), "");
  }

  /// A table, or else YAML: only its header tells them apart where the name does not.
  void read_table(std::streambuf& input, std::size_t line, const std::string& name, io::TreeBuilder& builder,
                  const Sink& sink) {
    std::string head(1U << 16U, '\0');
    head.resize(static_cast<std::size_t>(input.sgetn(head.data(), std::ssize(head))));
    const bool is_named_table = contains(std::array{".csv", ".tsv"}, extension_of(name));
    auto header = io::find_csv_header(head, options.map, is_named_table && !is_walking ? 1 : 2);
    if (header && (is_named_table ||
                   head.substr(0, head.find_first_of("\r\n", header->offset)).find(": ") == std::string::npos)) {
      header->line += line - 1;
      Rewound rewound(head.substr(header->offset), input);
      return io::parse_csv(rewound, *header, name, [&](Result<Node> row) {
        row ? give_row(*std::move(row), name, "", sink) : give_error(row.error(), sink);
      });
    }
    if (is_named_table && is_walking) return;
    if (is_named_table)
      io::fail_at(name, 1, "no header names a question, passages or an answer", "name the columns with --map");
    Rewound rewound(std::string(line - 1, '\n') + head, input);
    io::parse_yaml(rewound, builder);
  }

  /// One broken line costs only its own row.
  void read_lines(std::streambuf& input, std::string text, std::size_t line, const std::string& name,
                  const Sink& sink) {
    for (bool more = true; more; more = read_line(input, text), ++line) {
      try {
        if (text.size() > io::max_row_bytes)
          io::fail_at(name, line, "the line is longer than 128 MiB", "split the case");
        std::string_view row = trimmed(text);
        if (!row.empty() && opens_comment(row[0])) continue;
        if (row.ends_with("},")) row.remove_suffix(1);
        std::vector<Node> nodes;
        io::TreeBuilder builder(name, true, [&](Node&& node) { nodes.push_back(std::move(node)); });
        io::parse_json(row, nullptr, line, builder);
        for (Node& node : nodes) give_rows(std::move(node), name, sink);
      } catch (const Failure& failure) {
        give_error(failure.error, sink);
      }
    }
  }

  void read_stream(std::istream& stream, const std::string& name, const Sink& sink) {
    io::TreeBuilder builder(name, true, [&](Node&& node) { give_rows(std::move(node), name, sink); });
    std::streambuf& input = *stream.rdbuf();
    const std::string extension = extension_of(name);
    if (extension == ".yaml" || extension == ".yml") return io::parse_yaml(input, builder);
    if (contains(std::array{".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zst"}, extension)) {
      io::fail_at(name, 1, extension + " files are not read", "save it as CSV UTF-8, JSON Lines, JSON or YAML");
    }
    const bool is_json = contains(std::array{".json", ".jsonl", ".ndjson"}, extension);
    const std::size_t line = skip_preamble(input, is_json);
    const int first = input.sgetc();
    if (first == 0xFF || first == 0xFE) io::fail_at(name, 1, "the file is UTF-16", "save it as UTF-8");
    if (extension == ".csv" || extension == ".tsv" || (first != '{' && first != '[' && !is_json))
      return read_table(input, line, name, builder, sink);
    if (first == '[') return io::parse_json("", &input, line, builder);
    std::string text;
    read_line(input, text);
    // A first line that leaves its object open starts one document over many lines.
    const std::string_view opening = trimmed(text);
    const bool is_named_lines = extension == ".jsonl" || extension == ".ndjson";
    const bool left_open = opening.starts_with('{') &&
                           std::string_view(",[{:").find(opening.back()) != std::string_view::npos &&
                           !opening.ends_with("},");
    if (opening == "{" || (left_open && !is_named_lines)) return io::parse_json(text + '\n', &input, line, builder);
    read_lines(input, std::move(text), line, name, sink);
  }
};

CaseReader::CaseReader(ReadOptions options) : state_(std::make_shared<State>(State{std::move(options)})) {}

void CaseReader::read(std::istream& stream, const std::string& name, const Sink& sink) {
  try {
    const std::size_t rows_before = state_->rows;
    state_->read_stream(stream, name, sink);
    if (state_->rows == rows_before && !state_->is_walking) io::fail_at(name, 1, "it holds no case");
  } catch (const Failure& failure) {
    state_->give_error(failure.error, sink);
  } catch (const std::ios::failure& failure) {
    state_->give_error({ErrorCode::dependency, failure.what(), name}, sink);
  }
}

void CaseReader::read(const fs::path& path, const Sink& sink) {
  std::error_code ignored;
  state_->is_walking = fs::is_directory(path, ignored);
  std::vector<fs::path> files;
  if (!state_->is_walking) {
    files.push_back(path);
  } else {
    try {
      files = system::files_under(path, state_->options.skip);
    } catch (const fs::filesystem_error& error) {
      state_->give_error(
          {ErrorCode::bad_input, "cannot read all of the folder: " + error.code().message(), path.string()}, sink);
    }
    std::erase_if(files, [](const fs::path& file) {
      return !contains(std::array{".jsonl", ".ndjson", ".json", ".yaml", ".yml", ".csv", ".tsv"}, extension_of(file));
    });
  }
  const std::size_t rows_before = state_->rows;
  for (const fs::path& file : files) {
    try {
      std::ifstream stream = io::open_input(file);
      read(stream, file.string(), sink);
    } catch (const Failure& failure) {
      state_->give_error(failure.error, sink);
    }
  }
  state_->is_walking = false;
  if (state_->rows == rows_before) state_->give_error({ErrorCode::bad_input, "it holds no case", path.string()}, sink);
}

CaseRow read_json_case(std::string_view json, const ReadOptions& options) {
  const std::string name = "case";
  CaseRow row{{.id = "1", .id_is_position = true}, name + ":1"};
  try {
    Node node =
        io::parse_one_json(json.substr(json.starts_with(byte_order_mark) ? byte_order_mark.size() : 0), name, 1);
    io::SharedBlocks shared(options.follow_paths);
    io::adopt_shape(node, {node, name, ""}, options.map);
    io::read_case({node, name, ""}, shared, options, row.subject);
  } catch (const Failure& failure) {
    row.error = failure.error;
  }
  return row;
}

Result<Instant> read_time(const std::string& text, const std::string& place) {
  const Node node{.kind = Node::Kind::quoted, .text = text};
  const auto time = guarded([&] { return io::Field(node, place, "").time(); });
  return time ? time : Error{ErrorCode::bad_input, time.error().message, place, time.error().remedy};
}

// NOLINTNEXTLINE(misc-const-correctness): it is read through its buffer
void for_each_line(std::istream& stream, const std::function<void(std::string_view)>& take) {
  bool is_first = true;
  for (std::string line; read_line(*stream.rdbuf(), line); is_first = false) {
    take(std::string_view(line).substr(is_first && line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  }
}

Result<std::vector<Case>> load_cases(const fs::path& path) {
  std::vector<Case> cases;
  std::optional<Error> fault;
  CaseReader().read(path, [&](CaseRow row) {
    if (!fault) fault = row.error;
    cases.push_back(std::move(row.subject));
  });
  if (fault) return *fault;
  return cases;
}

Result<std::shared_ptr<const PackIndex>> load_pack(const fs::path& path) try {
  const std::string file = path.string();
  const Node document = io::read_document(path);
  return io::SharedBlocks(true).pack(io::unwrap(document, file, "pack"));
} catch (const Failure& failure) {
  return failure.error;
}

}  // namespace evigate
