#include "io/blocks.hpp"

#include <fmt/core.h>

#include "evigate/core/pack_index.hpp"
#include "evigate/policy/authority.hpp"
#include "io/parsers.hpp"

namespace evigate::io {
namespace {

std::vector<Action> read_actions(const Field& field) { return field.each(&Field::choice<Action>); }

/// A subject that can match nobody would make a `deny` do nothing.
std::string read_subject(const Field& field) {
  std::string subject = field.text();
  const std::size_t colon = subject.find(':');
  const std::string kind = subject.substr(0, colon);
  const bool is_near_group =
      colon != std::string::npos && kind != "group" && nearest_name(kind, std::array{"group"}, 1);
  if (is_near_group || subject.empty() || trimmed(subject) != subject || subject.find(": ") != std::string::npos ||
      subject.find(',') != std::string::npos) {
    field.fail(fmt::format("“{}” names no subject", clipped(subject, 64)),
               "list each as group:NAME, a principal's id, or *");
  }
  return subject;
}

Access read_access(const Field& field) {
  const Block block(field, {"tenant", "allow", "deny", "actions", "tasks", "expires", "min_policy_revision"});
  return {.tenant = block.text("tenant"),
          .allow = block.optional("allow", [](const Field& list) { return list.each(read_subject); }),
          .deny = block.list("deny", read_subject),
          .actions = block.optional("actions", read_actions),
          .tasks = block.optional("tasks", &Field::texts),
          .expires = block.optional("expires", &Field::time),
          .min_policy_revision =
              static_cast<std::int64_t>(block.optional("min_policy_revision", &Field::count).value_or(0))};
}

TaskGrant read_grant(const Field& field) {
  const Block block(field, {"agent", "task", "resources", "actions", "expires"});
  return {.agent = block.require("agent").text(),
          .task = block.require("task").text(),
          .resources = block.require("resources").texts(),
          .actions = block.optional("actions", read_actions).value_or(TaskGrant{}.actions),
          .expires = block.optional("expires", &Field::time)};
}

Source read_source(const Field& field) {
  if (field.node().is_scalar()) return {.uri = field.text()};
  const Block block(field, {"uri", "sha256", "origin"});
  return {block.text("uri"), block.text("sha256"), block.text("origin")};
}

Declassification read_declassification(const Field& field) {
  const Block block(field, {"reviewer", "expires"});
  return {block.require("reviewer").text(), block.require("expires").time()};
}

PackItem read_item(const Field& field) {
  const Block block(
      field, {"id", "revision", "text", "state", "reviewer", "source", "source_class", "valid_from", "valid_until",
              "scope", "supersedes", "derived_from", "counterevidence", "contradicts", "access", "declassified"});
  return {.id = block.require("id").text(),
          .revision = block.text("revision"),
          .text = block.require("text").text(),
          .state = block.require("state").choice<ItemState>(),
          .reviewer = block.text("reviewer"),
          .source = block.optional("source", read_source).value_or(Source{}),
          .source_class = block.text("source_class"),
          .valid_from = block.optional("valid_from", &Field::time),
          .valid_until = block.optional("valid_until", &Field::time),
          .scope = block.texts("scope"),
          .supersedes = block.texts("supersedes"),
          .derived_from = block.texts("derived_from"),
          .counterevidence = block.texts("counterevidence"),
          .contradicts = block.texts("contradicts"),
          .access = block.optional("access", read_access),
          .declassified = block.optional("declassified", read_declassification),
          .place = field.place()};
}

AuthorityPolicy read_policy(const Field& field) {
  const Block block(field, {"class", "version", "allowed_sources", "prohibited_sources", "authority_order",
                            "unresolved_action", "require_citations"});
  AuthorityPolicy policy{
      .task_class = block.optional("class", &Field::choice<TaskClass>).value_or(TaskClass::context_only),
      .version = block.text("version"),
      .allowed_sources = block.texts("allowed_sources"),
      .prohibited_sources = block.texts("prohibited_sources"),
      .authority_order = block.texts("authority_order"),
      .unresolved_action =
          block.optional("unresolved_action", &Field::choice<UnresolvedAction>).value_or(UnresolvedAction::abstain),
      .require_citations = block.optional("require_citations", &Field::flag).value_or(false)};
  if (const auto fault = find_policy_fault(policy)) field.fail(*fault);
  return policy;
}

Obligation read_obligation(const Field& field) {
  const Block block(field, {"role", "ref", "revision"});
  return {block.require("role").choice<Role>(), block.require("ref").text(), block.text("revision")};
}

AbstainCondition read_abstain_condition(const Field& field) {
  if (field.node().is_scalar()) {
    const auto when = field.choice<AbstainWhen>();
    if (when == AbstainWhen::missing || when == AbstainWhen::present)
      field.fail("it needs an item", fmt::format("write {{{}: ID}}", name_of(when)));
    return {when};
  }
  const Block block(field, {"missing", "present"});
  if (field.node().children.size() != 1) field.fail("it should have one key", "give each condition its own entry");
  const AbstainWhen when = block.find("present") ? AbstainWhen::present : AbstainWhen::missing;
  return {when, block.require(name_of(when)).text()};
}

Obligations read_obligations(const Field& field) {
  const Block block(field, {"pack_revision", "required", "abstain_if", "min_independent_sources"});
  return {.pack_revision = block.text("pack_revision"),
          .required = block.list("required", read_obligation),
          .abstain_if = block.list("abstain_if", read_abstain_condition),
          .min_independent_sources = block.optional("min_independent_sources", &Field::count).value_or(0)};
}

}  // namespace

Passage read_passage(const Field& field) {
  if (field.node().kind != Node::Kind::map) return {.text = field.text()};
  const Block block(field, {"text", "id", "item", "revision", "source", "source_class", "valid_from", "scope", "access",
                            "score", "metadata"});
  return {.text = block.require("text").text(),
          .id = block.text("id"),
          .item = block.text("item"),
          .revision = block.text("revision"),
          .source = block.optional("source", read_source).value_or(Source{}).uri,
          .source_class = block.text("source_class"),
          .valid_from = block.optional("valid_from", &Field::time),
          .scope = block.texts("scope"),
          .access = block.optional("access", read_access)};
}

Principal read_principal(const Field& field) {
  const Block block(field, {"id", "tenant", "groups", "task", "expires", "grant", "also_needs"});
  return {.id = block.require("id").text(),
          .tenant = block.text("tenant"),
          .groups = block.texts("groups"),
          .task = block.text("task"),
          .expires = block.optional("expires", &Field::time),
          .grant = block.optional("grant", read_grant),
          .also_needs = block.list("also_needs", &Field::choice<Action>)};
}

AccessPolicy read_access_policy(const Field& field) {
  const Block block(field, {"revision", "member_of", "revoked_subjects", "revoked_resources"});
  AccessPolicy policy{.revision = static_cast<std::int64_t>(block.optional("revision", &Field::count).value_or(0)),
                      .revoked_subjects = block.list("revoked_subjects", read_subject),
                      .revoked_resources = block.texts("revoked_resources")};
  if (const auto groups = block.find("member_of")) {
    if (groups->node().kind != Node::Kind::map) groups->fail("it should map each group to the groups that it is in");
    require_distinct_keys(*groups);
    for (const Node& group : groups->node().children) policy.member_of[group.key] = groups->child(group).texts();
  }
  return policy;
}

Pack read_pack(const Field& field) {
  const Block block(field, {"id", "revision", "items"});
  return {block.text("id"), block.text("revision"), block.require("items").each(read_item)};
}

Field unwrap(const Node& document, const std::string& file, std::string_view key) {
  const Field whole(document, file, "");
  const Node* wrapped = document.find(key);
  return wrapped == nullptr ? whole : whole.child(*wrapped);
}

std::filesystem::path SharedBlocks::path_in(const Field& field) const {
  if (!follow_paths_) field.fail("a path is not allowed here", "give the block itself");
  const auto path = (std::filesystem::path(field.file()).parent_path() / field.text()).lexically_normal();
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
    field.fail(fmt::format("there is no file {}", path.string()),
               "give the block itself, or a path from this file's folder");
  }
  return path;
}

template <class Read>
auto SharedBlocks::read_shared(const Field& field, Read read) const {
  if (!field.node().is_scalar()) return read(field);
  const std::string file = path_in(field).string();
  const Node document = read_document(file);
  return read(unwrap(document, file, field.node().key));
}

std::shared_ptr<const PackIndex> SharedBlocks::pack(const Field& field) {
  const auto index = [&] { return std::make_shared<const PackIndex>(read_shared(field, read_pack)); };
  if (!field.node().is_scalar()) return index();
  constexpr std::size_t most_kept = 8;
  const std::filesystem::path path = path_in(field);
  if (!packs_.contains(path)) {
    if (packs_.size() == most_kept) packs_.clear();
    try {
      packs_.emplace(path, index());
    } catch (const Failure& failure) {
      packs_.emplace(path, failure.error);
    }
  }
  const auto& pack = packs_.at(path);
  if (!pack) throw Failure(pack.error());
  return *pack;
}

AuthorityPolicy SharedBlocks::policy(const Field& field) const {
  // A class's name alone is the commonest policy.
  const auto task_class = field.node().is_scalar() ? from_name<TaskClass>(field.text()) : std::nullopt;
  return task_class ? AuthorityPolicy{.task_class = *task_class} : read_shared(field, read_policy);
}

Obligations SharedBlocks::obligations(const Field& field) const { return read_shared(field, read_obligations); }

AccessPolicy SharedBlocks::access_policy(const Field& field) const { return read_shared(field, read_access_policy); }

}  // namespace evigate::io
