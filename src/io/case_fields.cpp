#include "io/case_fields.hpp"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "evigate/io/cases.hpp"
#include "io/shapes.hpp"

namespace evigate::io {
namespace {

/// In any letter case, as spreadsheets write them.
constexpr auto plain_fields = std::to_array<std::string_view>({"id", "question", "contexts", "answer", "reference"});
/// A near miss of one of these would switch a check off.
constexpr auto guarded_fields = std::to_array<std::string_view>(
    {"pack", "obligations", "principal", "task_knowledge_requirement", "expect", "question", "citations", "history"});
constexpr auto other_fields = std::to_array<std::string_view>({"now", "generation", "retrieved"});

nlohmann::ordered_json to_json(const Node& node) {
  using Json = nlohmann::ordered_json;
  if (node.kind == Node::Kind::null) return nullptr;
  if (node.is_scalar()) {
    const Json literal = node.kind == Node::Kind::bare ? Json::parse(node.text, nullptr, false) : Json();
    return literal.is_number() || literal.is_boolean() ? literal : Json(node.text);
  }
  Json container = node.kind == Node::Kind::map ? Json::object() : Json::array();
  for (const Node& child : node.children) {
    if (node.kind == Node::Kind::list) {
      container.push_back(to_json(child));
    } else {  // Appending skips the search that would make a wide map quadratic.
      container.get_ref<Json::object_t&>().emplace_back(child.key, to_json(child));
    }
  }
  return container;
}

/// A row's own fields, apart from those that are only carried along.
class Row {
 public:
  explicit Row(const Field& field) : field_(field) {
    if (field.node().kind != Node::Kind::map)
      field.fail("a case should be a map", "give it `question`, `contexts` and `answer`");
  }

  [[nodiscard]] std::optional<Field> find(std::string_view name) const {
    const auto& members = field_.node().children;
    const auto member = std::ranges::find(members, name, [](const Node& each) { return known_name(each.key); });
    if (member == members.end() || member->kind == Node::Kind::null) return std::nullopt;
    return field_.child(*member);
  }

  [[nodiscard]] Field require(std::string_view name, std::string remedy) const {
    if (auto field = find(name)) return *std::move(field);
    for (const Node& member : field_.node().children) {
      if (known_name(member.key).empty() && nearest_name(member.key, std::array{name}, 2))
        remedy = fmt::format("rename `{}`", member.key);
    }
    field_.fail(fmt::format("`{}` is missing", name), std::move(remedy));
  }

  /// The fields that are not ours, as JSON, once it is sure that none was meant to be.
  [[nodiscard]] std::string extra() const {
    Node extra{.kind = Node::Kind::map};
    std::vector<std::string_view> seen;
    for (const Node& member : field_.node().children) {
      if (const std::string_view name = known_name(member.key); !name.empty()) {
        if (contains(seen, name)) field_.child(member).fail("the key is given twice", "keep one");
        seen.push_back(name);
        continue;
      }
      auto meant = nearest_name(member.key, guarded_fields, member.key.size() < 10 ? 1 : 2);
      if (meant == "question" && find("question")) meant.reset();
      if (!meant) meant = nearest_name(member.key, other_fields, 0);
      if (meant) field_.child(member).fail("unknown key", fmt::format("did you mean `{}`?", *meant));
      extra.children.push_back(member);
    }
    return extra.children.empty() ? "" : to_json(extra).dump();
  }

 private:
  static std::string_view known_name(std::string_view key) {
    const auto* const plain = std::ranges::find(plain_fields, ascii_lower(trimmed(key)));
    if (plain != plain_fields.end()) return *plain;
    return contains(guarded_fields, key) || contains(other_fields, key) ? key : "";
  }

  const Field& field_;
};

Bundle read_bundle(const Field& field) { return field.each(read_passage); }

std::size_t byte_offset(const Field& field, std::string_view answer) {
  std::size_t offset = 0;
  for (std::size_t left = field.count(); left > 0; --left) {
    if (offset == answer.size()) field.fail("it lies past the end of the answer", "offsets count Unicode code points");
    for (++offset; offset < answer.size() && is_continuation_byte(answer[offset]);) ++offset;
  }
  return offset;
}

GivenCitation read_citation(const Field& field, std::string_view answer) {
  if (field.node().is_scalar()) return {field.text()};
  const Block block(field, {"ref", "start", "end"});
  GivenCitation citation{block.require("ref").text()};
  if (block.find("start") || block.find("end")) {
    const Span span{byte_offset(block.require("start"), answer), byte_offset(block.require("end"), answer)};
    if (span.start >= span.end) field.fail("`end` must be greater than `start`");
    citation.span = span;
  }
  return citation;
}

/// An exchange, or one chat message.
Turn read_turn(const Field& field) {
  if (field.node().is_scalar()) return {.question = field.text()};
  const Block block(field, {"question", "answer", "contexts", "role", "content", "speaker", "text"});
  Turn turn{block.text("question"), block.text("answer"), block.optional("contexts", read_bundle).value_or(Bundle{})};
  const bool from_user = ascii_lower(block.text("role") + block.text("speaker")) == "user";
  (from_user ? turn.question : turn.answer) += block.text("content") + block.text("text");
  return turn;
}

GenerationConditions read_generation(const Field& field) {
  const Block block(
      field, {"model_id", "model_revision", "system_prompt", "template_version", "temperature", "decoding_mode"});
  return {block.text("model_id"),
          block.text("model_revision"),
          block.text("system_prompt"),
          block.text("template_version"),
          block.optional("temperature", &Field::number),
          block.text("decoding_mode")};
}

}  // namespace

bool is_case_field(std::string_view name) {
  return contains(plain_fields, name) || contains(guarded_fields, name) || contains(other_fields, name);
}

void read_case(const Field& row, SharedBlocks& shared, const ReadOptions& options, Case& subject) {
  const Row fields(row);
  subject.id_is_position = !fields.find("id");
  if (const auto field = fields.find("id")) subject.id = field->text();
  if (const auto field = fields.find("expect")) subject.expect = field->choice<Outcome>();
  subject.extra = fields.extra();
  if (const auto field = fields.find("question")) subject.question = field->text();
  if (options.needs_answer || options.needs_contexts || fields.find("contexts")) {
    subject.contexts =
        read_bundle(fields.require("contexts", "give the passages that the model received, or [] if there were none"));
  }
  if (options.needs_answer || fields.find("answer")) {
    subject.answer = fields.require("answer", "check that the generator returned text").text();
  }
  if (const auto field = fields.find("citations")) {
    subject.citations = field->each([&](const Field& citation) { return read_citation(citation, subject.answer); });
  }
  if (const auto field = fields.find("history")) subject.history = field->each(read_turn);
  if (const auto field = fields.find("now")) subject.now = field->time();
  if (const auto field = fields.find("reference")) subject.reference = field->text();
  if (const auto field = fields.find("task_knowledge_requirement")) subject.policy = shared.policy(*field);
  if (const auto field = fields.find("pack")) subject.pack = shared.pack(*field);
  if (const auto field = fields.find("obligations")) subject.obligations = shared.obligations(*field);
  if (const auto field = fields.find("retrieved")) subject.retrieved = field->texts();
  if (const auto field = fields.find("principal")) subject.principal = read_principal(*field);
  if (const auto field = fields.find("generation")) subject.generation = read_generation(*field);
  for (const Node& member : row.node().children) {
    if (member.is_scalar() && plain_key(member.key) == "humanverdict")
      subject.human_verdict = read_human_verdict(member.text);
  }
}

}  // namespace evigate::io

namespace evigate {

std::optional<bool> read_human_verdict(std::string_view label) {
  const std::string word = io::plain_key(label);
  if (contains(std::array{"faithful", "supported", "accept", "pass", "true", "yes", "y", "1", "1.0", "충실", "예"},
               word))
    return true;
  constexpr std::array against{"unfaithful", "notfaithful", "unsupported", "contradicted", "hallucinated",
                               "reject",     "fail",        "false",       "no",           "n",
                               "0",          "0.0",         "불충실",      "아니오",       "아니요"};
  return contains(against, word) ? std::optional(false) : std::nullopt;
}

}  // namespace evigate
