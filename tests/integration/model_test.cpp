// The real model, end to end. The first run downloads it.
#include <future>
#include <nlohmann/json.hpp>

#include "evigate/evigate.hpp"
#include "evigate/io/cases.hpp"
#include "evigate/io/report.hpp"
#include "evigate/testing.hpp"

namespace evigate::testing {
namespace {

const Pipeline& pipeline() {
  static const Pipeline shared = *make_pipeline();
  return shared;
}

std::vector<Case> cases_in(const std::string& path) {
  auto cases = load_cases(std::filesystem::path(EVIGATE_SOURCE_DIR) / path);
  EXPECT_TRUE(cases) << cases.error().describe();
  return *std::move(cases);
}

/// A fixture may name, under `finding`, the code that must explain its result.
void expect_fixtures_hold(const std::string& path) {
  for (const Case& fixture : cases_in(path)) {
    const CaseResult result = pipeline().check(fixture);
    EXPECT_THAT(result, MeetsExpectation());
    const auto extra = nlohmann::json::parse(fixture.extra.empty() ? "{}" : fixture.extra);
    if (extra.contains("finding")) {
      EXPECT_THAT(result, HasFinding(extra["finding"].get<std::string>()));
    }
  }
}

TEST(Fixtures, TheDemo) { expect_fixtures_hold("examples/demo"); }
TEST(Fixtures, TheNineProbes) { expect_fixtures_hold("examples/probes"); }
TEST(Fixtures, Scenarios) { expect_fixtures_hold("tests/fixtures"); }

std::string stock_list(int sentences) {
  constexpr std::array colours = {"red", "green", "blue", "white", "black", "grey", "brown"};
  std::string text;
  for (int i = 0; i < sentences; ++i)
    text +=
        fmt::format("Shelf {} of the store holds the {} boxes now. ", i, colours.at(static_cast<std::size_t>(i % 7)));
  return text;
}

TEST(LongInput, AFalseSentenceAtTheEndOfTwentyThousandWordsIsFound) {
  const std::string stock = stock_list(2000);
  const CaseResult result =
      pipeline().check({.contexts = {{stock}}, .answer = stock + "The store also has a swimming pool."});
  ASSERT_THAT(result, HasOutcome(Outcome::reject));
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].claim, 2000);
}

TEST(LongInput, SupportAtTheEndOfAHundredThousandWordsIsFound) {
  const std::string stock = stock_list(10'000);
  Case subject{.contexts = {{stock + "Fire drills take place each Tuesday."}},
               .answer = "There is a fire drill every Tuesday."};
  EXPECT_THAT(pipeline().check(subject), MayShip());
  subject.contexts = {{stock}};
  EXPECT_THAT(pipeline().check(subject), HasOutcome(Outcome::reject));
}

TEST(Determinism, ThreadsAndNeighboursChangeNothing) {
  const std::vector<Case> cases = cases_in("examples/probes/ko");
  const Pipeline single = *make_pipeline({.judge = {.threads = 1}});
  std::vector<std::future<std::string>> together;
  together.reserve(cases.size());
  for (const Case& subject : cases)
    together.push_back(std::async(std::launch::async, [&] { return to_json(pipeline().check(subject), subject); }));
  for (std::size_t i = 0; i < cases.size(); ++i)
    EXPECT_EQ(together[i].get(), to_json(single.check(cases[i]), cases[i]));
}

TEST(Determinism, TheOrderOfPassagesChangesNothing) {
  Case subject{.contexts = {{"The lobby has a piano."}, {"The lift is by the east stairs."}, {"Bays are free."}},
               .answer = "There is a lift near the stairs."};
  const auto risk = pipeline().check(subject).risk;
  std::ranges::reverse(subject.contexts);
  EXPECT_EQ(pipeline().check(subject).risk, risk);
}

TEST(Profiles, ShareOneRiskAndAllRejectWhatRulesProve) {
  const Case proven{.contexts = {{"The fee is $14."}}, .answer = "The fee is $41."};
  const Case judged{.contexts = {{"The pool is heated in winter."}}, .answer = "The pool is warm all year."};
  for (const Profile profile : {Profile::lenient, Profile::strict}) {
    const Pipeline other = *make_pipeline({.judge = {.profile = profile}});
    EXPECT_THAT(other.check(proven), HasFinding("quantity_changed"));
    EXPECT_EQ(other.check(judged).risk, pipeline().check(judged).risk);
  }
}

TEST(Deadline, LeavesTheCaseUnverified) {
  const Pipeline hurried(pipeline().ports(), {.deadline = std::chrono::milliseconds(0)});
  EXPECT_THAT(hurried.check({.contexts = {{"Bays are free."}}, .answer = "Parking costs nothing at all."}),
              ::testing::AllOf(HasOutcome(Outcome::unverified), HasFinding("deadline_passed")));
}

}  // namespace
}  // namespace evigate::testing
