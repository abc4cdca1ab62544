#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "evigate/testing.hpp"

// A small world in which all four gates pass, for tests to spoil.
namespace evigate::testing {

inline constexpr Instant today = std::chrono::sys_days(std::chrono::year(2026) / 8 / 1);
inline constexpr std::chrono::days one_day(1);

inline PackItem promoted(std::string id, std::string text) {
  return {.id = id,
          .revision = "r1",
          .text = std::move(text),
          .state = ItemState::promoted_knowledge,
          .reviewer = "role:reviewer",
          .source = {.uri = "docs/" + std::move(id)},
          .access = Access{.tenant = "plant", .allow = {{"group:operations"}}}};
}

struct Plant {
  Pack pack{.id = "procedures",
            .revision = "7",
            .items = {promoted("rule", "Changes need the manager's approval."),
                      promoted("old_rule", "Anyone can make changes."),
                      promoted("log", "The packing line stopped on the third of May."),
                      promoted("warning", "An unapproved change once halted production.")}};
  Case subject{.id = "plant",
               .question = "Who approves changes?",
               .answer = "Changes need the manager's approval.",
               .now = today};
  Settings settings{};
  std::shared_ptr<const FakeJudge> judge = std::make_shared<FakeJudge>();
  std::shared_ptr<const Authorizer> authorizer{};

  Plant() {
    item("rule").supersedes = {"old_rule"};
    item("rule").counterevidence = {"warning"};
    item("old_rule").state = ItemState::deprecated;
    item("warning").derived_from = {"log"};
    subject.contexts = {passage_of(item("rule")), passage_of(item("warning"))};
    subject.obligations = Obligations{.pack_revision = "7", .required = {{Role::policy, "rule"}}};
    subject.principal = Principal{.id = "user:7", .tenant = "plant", .groups = {"operations"}};
  }

  PackItem& item(const std::string& id) { return *std::ranges::find(pack.items, id, &PackItem::id); }
  Access& labels(const std::string& id) { return value_in(item(id).access); }
  Principal& principal() { return value_in(subject.principal); }
  Obligations& obligations() { return value_in(subject.obligations); }

  [[nodiscard]] Pipeline pipeline() const {
    Ports ports = fake_ports(judge);
    ports.authorizer = authorizer;
    return Pipeline(ports, settings);
  }

  CaseResult check() {
    subject.pack = std::make_shared<PackIndex>(pack);
    return pipeline().check(subject);
  }

 private:
  template <class Value>
  static Value& value_in(std::optional<Value>& held) {
    return held ? *held : held.emplace();
  }
};

/// One way to spoil the plant, and the finding that should follow.
struct Spoil {
  std::string code;
  std::function<void(Plant&)> apply;
};

inline void expect_each_fails_only(Gate gate, const std::vector<Spoil>& spoils) {
  for (const Spoil& spoil : spoils) {
    Plant plant;
    spoil.apply(plant);
    EXPECT_THAT(plant.check(), ::testing::AllOf(HasOutcome(Outcome::reject), FailsOnly(gate), HasFinding(spoil.code)));
  }
}

}  // namespace evigate::testing
