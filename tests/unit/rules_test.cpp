#include <gmock/gmock.h>

#include "evigate/evigate.hpp"
#include "judge/plan.hpp"
#include "text/terms.hpp"

namespace evigate {
namespace {

using ::testing::HasSubstr;

/// What rules alone make of an answer: its first finding's code, or its outcome.
std::string by_rules(std::string passage, std::string answer, std::string question = "") {
  static const Pipeline pipeline = *make_pipeline({.judge = {.model = "rules"}});
  const CaseResult result = pipeline.check(
      {.question = std::move(question), .contexts = {{std::move(passage)}}, .answer = std::move(answer)});
  return result.outcome == Outcome::reject ? result.findings.at(0).code : std::string(name_of(result.outcome));
}

bool bears_out(std::string_view known, std::string_view claimed) {
  const text::Terms wanted = text::terms_of(claimed);
  return wanted.size() == 1 && text::any_bears_out(text::terms_of(known), wanted[0]);
}

TEST(Quantities, AreEqualHoweverSpelt) {
  const std::vector<std::pair<std::string_view, std::string_view>> same = {{"1,000", "1000"},
                                                                           {"$5 million", "5,000,000 dollars"},
                                                                           {"$5m", "$5 million"},
                                                                           {"3만 원", "30,000원"},
                                                                           {"1억 2천만 원", "120,000,000원"},
                                                                           {"2031. 3. 2.", "March 2, 2031"},
                                                                           {"2031-03-02", "2031년 3월 2일"},
                                                                           {"2nd March 2031", "2031"},
                                                                           {"17:00", "5 p.m."},
                                                                           {"오후 5시 30분", "5:30 PM"},
                                                                           {"two weeks", "14 days"},
                                                                           {"twenty-five", "25"},
                                                                           {"12 percent", "12%"},
                                                                           {"세 명", "3명"}};
  for (const auto& [known, claimed] : same) EXPECT_TRUE(bears_out(known, claimed)) << known << " and " << claimed;
  const std::vector<std::pair<std::string_view, std::string_view>> different = {
      {"5 kg", "5 lb"}, {"$5", "€5"}, {"-5", "5"}, {"5 a.m.", "5 p.m."}, {"March 2031", "March 2, 2031"},
      {"1.5", "15"}};
  for (const auto& [known, claimed] : different) EXPECT_FALSE(bears_out(known, claimed)) << known << " and " << claimed;
}

TEST(Terms, InflectionsMatch) {
  EXPECT_TRUE(bears_out("approves", "approval"));
  EXPECT_TRUE(bears_out("휴관한다", "휴관합니다"));
  EXPECT_TRUE(bears_out("열린다", "열립니다"));
  EXPECT_TRUE(bears_out("도서관은", "도서관에서"));
}

TEST(Rules, AWholeSentenceProvesAndAFragmentDoesNot) {
  EXPECT_EQ(by_rules("Bays are free. Dogs wait outside.", "**Dogs** wait outside"), "accept");
  EXPECT_EQ(by_rules("It is a myth that dogs wait outside.", "Dogs wait outside."), "unverified");
  EXPECT_EQ(by_rules("The cafe is big. It shuts at five. The gym is on the roof.",
                     "The gym is on the roof. It shuts at five."),
            "unverified");
}

TEST(Rules, AChangedQuantityIsProven) {
  EXPECT_EQ(by_rules("The dose is 5 mg a day.", "The dose is 5 g a day."), "quantity_changed");
  EXPECT_EQ(by_rules("The lease ends on 2031-03-14.", "The lease ends on March 15, 2031."), "quantity_changed");
  EXPECT_EQ(by_rules("회비는 월 3만 원이다.", "회비는 월 300,000원입니다."), "quantity_changed");
}

TEST(Rules, RoundingBoundsAndSumsProveNothing) {
  EXPECT_EQ(by_rules("The hall seats 1,980 people.", "The hall seats 2,000 people."), "unverified");
  EXPECT_EQ(by_rules("The hall seats 1,980 people.", "The hall seats over 1,500 people."), "unverified");
  EXPECT_EQ(by_rules("The hall seats 400 people and 50 people.", "The hall seats 450 people."), "unverified");
}

TEST(Rules, ADroppedConditionIsNamed) {
  const std::string rule = "A permit may be issued only after the site is inspected and the fire marshal signs it.";
  EXPECT_EQ(by_rules(rule, "A permit may be issued."), "condition_dropped");
  EXPECT_EQ(by_rules(rule, "A permit may be issued after the site is inspected."), "condition_dropped");
  EXPECT_EQ(by_rules(rule, "Yes. The site was inspected, so it may be issued right away.", "Can we issue it?"),
            "condition_dropped");
  EXPECT_EQ(by_rules(rule, "It may be issued once the fire marshal signs.", "The site is inspected. Can we issue it?"),
            "unverified");
  EXPECT_EQ(by_rules(rule, "A permit may be issued. First the site is inspected and the fire marshal signs."),
            "unverified");
  EXPECT_EQ(by_rules("자료는 팀장이 승인한 경우에만 반출할 수 있다.", "자료는 반출할 수 있습니다."),
            "condition_dropped");
}

TEST(Rules, ADroppedExceptionIsNamedEvenAfterARepeatedSentence) {
  EXPECT_EQ(by_rules("All tools can be borrowed, except welding gear.", "All tools can be borrowed."),
            "exception_dropped");
  EXPECT_EQ(by_rules("Staff can park here. This does not apply to interns.", "Staff can park here."),
            "exception_dropped");
  EXPECT_EQ(by_rules("직원은 재택근무를 할 수 있다. 단, 수습 사원은 제외한다.", "직원은 재택근무를 할 수 있다."),
            "exception_dropped");
  EXPECT_EQ(by_rules("All tools can be borrowed, except welding gear.", "Hammers can be borrowed."), "unverified");
}

TEST(Reading, RendersRecordsAndTablesAsLinesThatPointBack) {
  const std::array<std::string_view, 2> passages = {
      R"({"hours": {"Mon": "9:0-17:0", "Tue": "9:0-17:0"}, "TakeOut": null, "seats": 12})",
      "| Plan | Cost |\n|---|---|\n| Solo | $8 |"};
  std::string lines;
  const judge::Reading reading(passages);
  for (const judge::Unit& unit : reading.units()) {
    lines += unit.text + " <- " + std::string(unit.place.span.of(passages.at(unit.place.passage))) + "\n";
  }
  EXPECT_THAT(lines, HasSubstr("hours (Mon, Tue: 9:00-17:00)."));
  EXPECT_THAT(lines, HasSubstr("Take Out: unknown. <- \"TakeOut\": null\n"));
  EXPECT_THAT(lines, HasSubstr("seats: 12. <- \"seats\": 12\n"));
  EXPECT_THAT(lines, HasSubstr("Plan: Solo, Cost: $8. <- Solo | $8\n"));
}

}  // namespace
}  // namespace evigate
