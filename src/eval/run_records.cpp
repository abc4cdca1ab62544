#include <fmt/core.h>
#include <simdjson.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "eval/extra_fields.hpp"
#include "evigate/eval/compare.hpp"
#include "evigate/io/cases.hpp"
#include "system/failure.hpp"
#include "system/walk.hpp"

namespace evigate {
namespace {

namespace fs = std::filesystem;
using Value = simdjson::simdjson_result<simdjson::dom::element>;

std::string_view text_of(Value value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : "";
}

/// Any value as text, or "" if it is absent.
std::string spelling_of(Value value) {
  if (value.error() != simdjson::SUCCESS || value.is_null()) return "";
  return value.is_string() ? std::string(text_of(value)) : simdjson::minify(value.value_unsafe());
}

template <class Enum>
Enum choice_of(Value value, std::string_view field) {
  const auto choice = from_name<Enum>(text_of(value));
  if (!choice) throw std::runtime_error(fmt::format("`{}` is missing or unknown", field));
  return *choice;
}

void read_findings(Value findings, RunRecord& record) {
  if (!findings.is_array()) return;
  for (const simdjson::dom::element finding : findings) {
    if (text_of(finding["severity"]) == "note") continue;
    if (record.finding.empty())
      record.finding = fmt::format("{}: {}", text_of(finding["code"]), text_of(finding["message"]));
    if (const auto kind = from_name<FailureKind>(text_of(finding["kind"]))) record.failures[*kind] = true;
  }
}

RunRecord read_record(simdjson::dom::element line, const std::vector<std::string>& slice_fields) {
  RunRecord record{.id = spelling_of(line["id"]), .outcome = choice_of<Outcome>(line["result"], "result")};
  const std::string_view id_source = text_of(line["id_source"]);
  record.id_is_position =
      id_source.empty() ? record.id.find_first_not_of("0123456789") == std::string::npos : id_source == "position";
  record.is_fixture = !text_of(line["expect"]).empty();
  record.is_as_wanted =
      record.is_fixture ? text_of(line["expect"]) == text_of(line["result"]) : record.outcome <= Outcome::abstained;
  if (record.outcome != Outcome::error && !line["axes"].is_object())
    throw std::runtime_error("it has no `axes`, as in the end user's view");
  for (const Axis axis : all_of_enum<Axis>()) {
    const Value status = line["axes"][name_of(axis)];
    if (status.error() == simdjson::SUCCESS) record.axes[axis] = choice_of<AxisStatus>(status, name_of(axis));
  }
  record.finding = text_of(line["error"]["message"]);
  read_findings(line["findings"], record);
  record.question = text_of(line["question_hash"]);
  record.bundle = text_of(line["bundle_hash"]);
  record.pack = spelling_of(line["pack_revision"]);
  record.pack_hash = text_of(line["pack_hash"]);
  record.access = text_of(line["access_hash"]);
  const auto note = [&](Condition condition, std::initializer_list<const char*> pointers) {
    std::string spelling;
    for (const char* pointer : pointers) spelling += spelling_of(line.at_pointer(pointer)) + '\n';
    record.conditions[condition] = std::hash<std::string>{}(spelling);
  };
  note(Condition::model, {"/generation/model_id", "/generation/model_revision"});
  note(Condition::prompt, {"/generation/system_prompt_hash", "/generation/template_version"});
  note(Condition::decoding, {"/generation/temperature", "/generation/decoding_mode"});
  note(Condition::authority_policy, {"/task/policy_hash"});
  note(Condition::judge, {"/judge/name", "/judge/revision", "/judge/configuration_hash"});
  if (line["extra"].is_object()) {
    const eval::ExtraFields extra(spelling_of(line["extra"]));
    record.slices = extra.slices(slice_fields);
    record.is_critical = extra.is_critical();
  }
  record.is_critical = record.is_critical || spelling_of(line["critical"]) == "true";
  return record;
}

void read_file(const fs::path& path, const std::vector<std::string>& slice_fields, std::vector<RunRecord>& records) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Failure({ErrorCode::bad_input, "cannot read it", path.string()});
  simdjson::dom::parser parser;
  std::size_t number = 0;
  for_each_line(file, [&](std::string_view line) {
    try {
      ++number;
      if (nests_deeper(line, 80)) throw std::runtime_error("it is nested too deep");
      if (!trimmed(line).empty()) records.push_back(read_record(parser.parse(line.data(), line.size()), slice_fields));
    } catch (const std::exception& error) {
      throw Failure({ErrorCode::bad_input, fmt::format("the line is not a result: {}", error.what()),
                     fmt::format("{}:{}", path.string(), number),
                     "give the output of `evigate check --format jsonl`, in UTF-8"});
    }
  });
}

}  // namespace

Result<std::vector<RunRecord>> load_run(const fs::path& path, const std::vector<std::string>& slice_fields) {
  return guarded([&] {
    std::vector<RunRecord> records;
    for (const fs::path& file : fs::is_directory(path) ? system::files_under(path, "") : std::vector{path})
      read_file(file, slice_fields, records);
    return records;
  });
}

}  // namespace evigate
