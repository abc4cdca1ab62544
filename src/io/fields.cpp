#include "io/fields.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <charconv>
#include <cmath>
#include <unordered_set>

#include "evigate/core/span.hpp"
#include "text/quantities.hpp"

namespace evigate::io {
namespace {

std::string spelling_free(std::string_view name) {
  std::string plain = ascii_lower(trimmed(name));
  std::ranges::replace(plain, '-', '_');
  return plain;
}

std::string suggest(std::string_view typed, std::span<const std::string_view> known) {
  const auto nearest = nearest_name(clipped(typed, 64), known, 1 + (typed.size() / 4));
  return nearest ? fmt::format("did you mean `{}`?", *nearest) : fmt::format("use one of {}", fmt::join(known, ", "));
}

int to_int(const std::string& digits) { return digits.empty() ? 0 : std::stoi(digits); }

/// A date as answers spell one, or with its year last where day and month cannot be confused.
std::optional<std::chrono::year_month_day> read_date(std::string_view written) {
  static const RE2 year_last(R"((\d\d?)[-/.](\d\d?)[-/.](\d{4}))");
  int first = 0;
  int second = 0;
  int year = 0;
  if (RE2::FullMatch(written, year_last, &first, &second, &year)) {
    if (first != second && std::max(first, second) <= 12) return std::nullopt;
    return std::chrono::year(year) / std::min(first, second) / std::max(first, second);
  }
  if (written.ends_with('.')) written.remove_suffix(1);
  const auto date = written.empty() ? std::nullopt : text::quantity_at(written, 0);
  if (!date || date->kind != text::Quantity::Kind::date || date->span.end != written.size() || date->value < 10000)
    return std::nullopt;
  const auto digits = static_cast<int>(date->value);
  return std::chrono::year(digits / 10000) / (digits / 100 % 100) / (digits % 100);
}

}  // namespace

std::string Field::place() const { return fmt::format("{}:{}", *file_, node_->line); }

Field Field::child(const Node& member) const {
  return {member, *file_, path_.empty() ? member.key : path_ + "." + member.key};
}

void Field::fail(std::string message, std::string remedy) const {
  throw Failure({ErrorCode::bad_input, std::move(message),
                 path_.empty() ? place() : place() + ": " + std::string(clipped(path_, 200)), std::move(remedy)});
}

std::string Field::text() const {
  if (node_->kind == Node::Kind::null) fail("it is empty, and should be text");
  if (!node_->is_scalar())
    fail("it should be text, not a list or map", "in YAML, put text that holds a colon in quotes");
  return node_->text;
}

bool Field::flag() const {
  const std::string word = spelling_free(text());
  if (word == "true" || word == "yes") return true;
  if (word != "false" && word != "no") fail("it should be true or false");
  return false;
}

double Field::number() const {
  const std::string written = text();
  const std::string_view digits = trimmed(written);
  double value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc{} || end != digits.end() || !std::isfinite(value)) fail("it should be a number, such as 0.7");
  return value;
}

std::size_t Field::count() const {
  const double value = number();
  if (value < 0 || value > 1e12 || value != std::floor(value)) fail("it should be a whole number, 0 or more");
  return static_cast<std::size_t>(value);
}

Instant Field::time() const {
  using std::chrono::hours;
  using std::chrono::minutes;
  static const RE2 shape(R"((.*?)(?:[Tt ](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?(?:[Zz]|UTC|([+-])(\d\d):?(\d\d)?)?)?)");
  std::array<std::string, 7> part;
  const std::string written = text();
  RE2::FullMatch(trimmed(written), shape, part.data(), &part[1], &part[2], &part[3], &part[4], &part[5], &part[6]);
  const auto date = read_date(part[0]);
  if (!date || !date->ok() || to_int(part[1]) > 23 || to_int(part[2]) > 59 || to_int(part[3]) > 60) {
    fail(fmt::format("“{}” is not a date, or could be either of two", clipped(written, 40)),
         "write 2026-07-01, or 2026-07-01T09:00:00Z");
  }
  const minutes offset = (hours(to_int(part[5])) + minutes(to_int(part[6]))) * (part[4] == "-" ? -1 : 1);
  return std::chrono::sys_days(*date) + hours(to_int(part[1])) + minutes(to_int(part[2])) +
         std::chrono::seconds(to_int(part[3])) - offset;
}

std::vector<Field> Field::elements() const {
  if (node_->kind != Node::Kind::list) return {*this};
  std::vector<Field> all;
  all.reserve(node_->children.size());
  for (const Node& element : node_->children)
    all.emplace_back(element, *file_, fmt::format("{}[{}]", path_, all.size()));
  return all;
}

std::vector<std::string> Field::texts() const { return each(&Field::text); }

std::size_t Field::index_in(std::span<const std::string_view> names) const {
  const std::string written = text();
  const auto found = std::ranges::find(names, spelling_free(written), spelling_free);
  if (found == names.end()) fail(fmt::format("unknown value `{}`", clipped(written, 64)), suggest(written, names));
  return static_cast<std::size_t>(found - names.begin());
}

void require_distinct_keys(const Field& map) {
  std::unordered_set<std::string_view> seen;
  for (const Node& member : map.node().children) {
    if (!seen.insert(member.key).second) map.child(member).fail("the key is given twice", "keep one");
  }
}

Block::Block(Field field, std::initializer_list<std::string_view> keys) : field_(std::move(field)) {
  if (field_.node().kind != Node::Kind::map)
    field_.fail(fmt::format("it should be a map, with keys among {}", fmt::join(keys, ", ")));
  for (const Node& member : field_.node().children) {
    if (!contains(keys, member.key)) field_.child(member).fail("unknown key", suggest(member.key, keys));
    if (field_.node().find(member.key) != &member) require_distinct_keys(field_);
  }
}

std::optional<Field> Block::find(std::string_view key) const {
  const Node* member = field_.node().find(key);
  if (member == nullptr || member->kind == Node::Kind::null) return std::nullopt;
  return field_.child(*member);
}

Field Block::require(std::string_view key) const {
  auto field = find(key);
  if (!field) field_.fail(fmt::format("`{}` is missing", key));
  return *std::move(field);
}

std::string Block::text(std::string_view key) const { return optional(key, &Field::text).value_or(""); }

std::vector<std::string> Block::texts(std::string_view key) const { return list(key, &Field::text); }

}  // namespace evigate::io
