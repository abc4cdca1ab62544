#include "evigate/policy/disclosure.hpp"
#include "plant.hpp"

namespace evigate::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TaskGrant grant_of(std::vector<std::string> resources) {
  return {.agent = "agent:helper", .resources = std::move(resources)};
}

TEST(AuthorizationGate, OwnsEveryDenial) {
  expect_each_fails_only(
      Gate::authorization,
      {{"other_tenant", [](Plant& p) { p.principal().tenant = "rival"; }},
       {"not_allowed", [](Plant& p) { p.principal().groups = {"sales"}; }},
       {"explicitly_denied", [](Plant& p) { p.labels("rule").deny = {"user:7"}; }},
       {"ancestor_denied", [](Plant& p) { p.labels("log").deny = {"group:operations"}; }},
       {"unlabelled", [](Plant& p) { p.item("rule").access.reset(); }},
       {"principal_missing", [](Plant& p) { p.subject.principal.reset(); }},
       {"access_expired", [](Plant& p) { p.labels("rule").expires = today; }},
       {"principal_expired", [](Plant& p) { p.principal().expires = today; }},
       {"principal_revoked", [](Plant& p) { p.settings.access.revoked_subjects = {"user:7"}; }},
       {"not_allowed", [](Plant& p) { p.settings.access.revoked_subjects = {"group:operations"}; }},
       {"resource_revoked", [](Plant& p) { p.settings.access.revoked_resources = {"rule"}; }},
       {"policy_too_old", [](Plant& p) { p.labels("rule").min_policy_revision = 2; }},
       {"task_not_allowed", [](Plant& p) { p.labels("rule").tasks = {{"audit"}}; }},
       {"action_not_allowed",
        [](Plant& p) { p.labels("rule").actions = {{Action::read}}, p.principal().also_needs = {Action::share}; }},
       {"outside_task_grant", [](Plant& p) { p.principal().grant = grant_of({"rule"}); }},
       {"not_allowed", [](Plant& p) { p.principal().grant = grant_of({"*"}), p.principal().groups.clear(); }},
       {"explicitly_denied", [](Plant& p) { p.subject.contexts[0].access = Access{.deny = {"*"}}; }},
       {"not_allowed", [](Plant& p) {
          p.labels("rule").allow = {{"group:board"}}, p.subject.contexts[0].access = Access{"plant", {{"*"}}};
        }}});
}

TEST(AuthorizationGate, FollowsNestedGroupsThroughACycle) {
  Plant plant;
  plant.principal().groups = {"night_shift"};
  plant.settings.access.member_of = {{"night_shift", {"shifts"}}, {"shifts", {"operations", "night_shift"}}};
  EXPECT_THAT(plant.check(), MayShip());
}

TEST(AuthorizationGate, ADeclassificationHoldsUntilItExpires) {
  Plant plant;
  plant.labels("log").deny = {"*"};
  plant.item("warning").declassified = Declassification{"role:security", today + one_day};
  EXPECT_THAT(plant.check(), MayShip());
  plant.subject.now = today + one_day;
  EXPECT_THAT(plant.check(), HasFinding("ancestor_denied"));
}

TEST(Clearance, FiltersByAction) {
  Plant plant;
  plant.labels("warning").actions = {{Action::read}};
  const PackIndex pack(plant.pack);
  const Pipeline pipeline = plant.pipeline();
  const Clearance clearance = pipeline.clearance(plant.principal(), today, &pack);
  EXPECT_EQ(clearance.filter(plant.subject.contexts)->size(), 2);
  EXPECT_THAT(*clearance.filter(plant.subject.contexts, Action::open_source), ElementsAre(Field(&Passage::id, "rule")));
}

TEST(DeniedText, ReachesNoJudgeFindingOrEndUser) {
  Plant plant;
  plant.labels("warning").deny = {"user:7"};
  plant.subject.contexts[1].text += " It cost a fortune.";
  plant.subject.answer += "\nAn unapproved change once halted production.\nSee warning.";
  plant.subject.reference = plant.item("warning").text;
  const CaseResult result = plant.check();
  EXPECT_THAT(plant.judge->seen(), AllOf(HasSubstr("approval"), Not(HasSubstr("halted")), Not(HasSubstr("warning"))));
  EXPECT_THAT(::testing::PrintToString(result), AllOf(Not(HasSubstr("halted")), Not(HasSubstr("fortune"))));
  const CaseResult view = for_end_user(result);
  EXPECT_THAT(view, HasOutcome(Outcome::reject));
  EXPECT_THAT(view.findings, IsEmpty());
  EXPECT_THAT(view.passage_ids, IsEmpty());
}

TEST(DeniedText, OfARetiredItemIsNotUsedToTraceAClaim) {
  Plant plant;
  plant.subject.answer = "Anyone can";
  EXPECT_THAT(plant.check(), HasFinding("superseded_source"));
  plant.judge = std::make_shared<FakeJudge>();
  plant.labels("old_rule").deny = {"user:7"};
  EXPECT_THAT(plant.check(), AllOf(HasFinding("claim_unsupported"), Not(HasFinding("superseded_source"))));
  EXPECT_THAT(plant.judge->seen(), Not(HasSubstr("make changes")));
}

class ScriptedAuthorizer final : public Authorizer {
 public:
  using Script = std::function<Result<std::vector<bool>>(std::size_t)>;
  explicit ScriptedAuthorizer(Script script) : script_(std::move(script)) {}
  [[nodiscard]] Identity identity() const override { return {}; }
  [[nodiscard]] Result<std::vector<bool>> decide(const Principal& /*principal*/,
                                                 std::span<const AccessRequest> requests, Instant /*now*/,
                                                 Deadline /*deadline*/) const override {
    return script_(requests.size());
  }

 private:
  Script script_;
};

TEST(OutsideDecider, GrantsButCannotOverrideADenyLabel) {
  Plant plant;
  plant.authorizer = std::make_shared<ScriptedAuthorizer>([](std::size_t count) { return std::vector(count, true); });
  plant.item("rule").access.reset();
  EXPECT_THAT(plant.check(), MayShip());
  plant.labels("rule").deny = {"user:7"};
  EXPECT_THAT(plant.check(), HasFinding("explicitly_denied"));
}

TEST(OutsideDecider, AFailureOrAShortReplyAllowsNothing) {
  for (const auto& reply :
       {Result<std::vector<bool>>(Error{ErrorCode::dependency, "down"}), Result(std::vector{true})}) {
    Plant plant;
    plant.authorizer = std::make_shared<ScriptedAuthorizer>([&](std::size_t) { return reply; });
    const CaseResult result = plant.check();
    EXPECT_EQ(result.gates[Gate::authorization], GateStatus::unverified);
    EXPECT_EQ(result.exit_code(), 3);
    EXPECT_THAT(plant.judge->seen(), Not(HasSubstr("approval")));
  }
}

}  // namespace
}  // namespace evigate::testing
