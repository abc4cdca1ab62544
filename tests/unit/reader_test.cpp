#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "evigate/io/cases.hpp"

namespace evigate {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<CaseRow> rows_of(const std::string& text, const std::string& name = "in") {
  std::istringstream stream(text);
  std::vector<CaseRow> rows;
  CaseReader({.follow_paths = false}).read(stream, name, [&](CaseRow row) { rows.push_back(std::move(row)); });
  return rows;
}

/// Each row's answer, or its error.
std::vector<std::string> read(const std::string& text, const std::string& name = "in") {
  std::vector<std::string> answers;
  for (const CaseRow& row : rows_of(text, name))
    answers.push_back(row.error ? row.error->describe() : row.subject.answer);
  return answers;
}

std::string fault_in(const std::string& blocks) { return read("contexts: []\nanswer: a\n" + blocks).at(0); }

TEST(Reader, TakesEveryLayout) {
  const std::string a = R"({"contexts": ["p"], "answer": "a"})";
  const std::string b = R"({"Contexts": "p", "Answer": "b"})";
  for (const char* layout : {"{}\n{}", "\xEF\xBB\xBF{}\r\n\r\n{}\r\n", "[{},\n{}]", "{{\n\"cases\": [{},{}]}}",
                             "- {}\n- {}", "# two\n{}\n---\n{}", "cases:\n  - &x {}\n  - {{<<: *x, answer: b}}"}) {
    const std::string text = fmt::format(fmt::runtime(layout), a, b);
    EXPECT_THAT(read(text), ElementsAre("a", "b")) << text;
  }
}

TEST(Reader, ScalarsStayAsWritten) {
  const Case subject =
      rows_of("answer: No\nid: 007\ncontexts: [{text: 1e3, revision: 1.10}]\nscore: 3\nnow: 2026-07-01 09:00 +09:00")
          .at(0)
          .subject;
  EXPECT_EQ(subject.answer, "No");
  EXPECT_EQ(subject.id, "007");
  EXPECT_EQ(subject.contexts.at(0).revision, "1.10");
  EXPECT_EQ(subject.extra, R"({"score":3})");
  EXPECT_EQ(format_time(subject.now.value_or(Instant{})), "2026-07-01T00:00:00Z");
}

TEST(Reader, TakesADateInAnySpellingThatIsNotAmbiguous) {
  for (const std::string date :
       {"2026-07-25", "2026. 7. 25.", "2026년 7월 25일", "25/07/2026", "7/25/2026", "25 Jul 2026", "July 25, 2026"}) {
    EXPECT_EQ(format_time(rows_of("contexts: []\nanswer: a\nnow: " + date).at(0).subject.now.value_or(Instant{})),
              "2026-07-25T00:00:00Z")
        << date;
  }
}

TEST(Reader, TakesPythonsNaNAsNullAndPassesOverCommentLines) {
  const auto rows = rows_of(
      "# run 4\n"
      R"({"contexts": [], "answer": "\"NaN\\", "score": NaN})"
      "\n// end",
      "f.jsonl");
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].subject.answer, "\"NaN\\");
  EXPECT_EQ(rows[0].subject.extra, R"({"score":null})");
}

TEST(Reader, ABrokenRowCostsOnlyItself) {
  EXPECT_THAT(read("{\"contexts\": [\n{\"answer\": \"a\"}\n\n{\"contexts\": [], \"answer\": \"\xFF\"}\n{\"contexts\": "
                   "[], \"answer\": \"d\"}",
                   "f.jsonl"),
              ElementsAre(HasSubstr("f.jsonl:1: not valid JSON"), HasSubstr("f.jsonl:2: `contexts` is missing"),
                          AllOf(HasSubstr("f.jsonl:4"), HasSubstr("UTF-8")), "d"));
}

TEST(Reader, NamesASlipWithItsLine) {
  EXPECT_THAT(fault_in("Pack: {}"), AllOf(HasSubstr("in:3"), HasSubstr("did you mean `pack`?")));
  EXPECT_THAT(fault_in("obligation: {}"), HasSubstr("did you mean `obligations`?"));
  EXPECT_THAT(fault_in("pack:\n  items:\n    - id: a\n      text: t\n      state: promoted_knowledge\n      access:\n  "
                       "      deni: [x]"),
              AllOf(HasSubstr("in:9: pack.items[0].access.deni"), HasSubstr("did you mean `deny`?")));
  EXPECT_THAT(fault_in("pack:\n  items: [{id: a, text: t, state: promoted}]"),
              AllOf(HasSubstr("in:4"), HasSubstr("unknown value `promoted`")));
  EXPECT_THAT(fault_in("pack: {items: [{id: a, text: t, state: revoked, access: {deny: [\"Group:x\"]}}]}"),
              HasSubstr("names no subject"));
  EXPECT_THAT(fault_in("principal: {id: a, groups: [x], groups: []}"), HasSubstr("given twice"));
  EXPECT_THAT(fault_in("now: 01/02/2026"), HasSubstr("either of two"));
  EXPECT_THAT(fault_in("pack: /etc/pack.yaml"), HasSubstr("a path is not allowed"));
}

TEST(Reader, RefusesWhatIsEmptyOrPastItsLimits) {
  EXPECT_THAT(read(" \n"), ElementsAre(HasSubstr("holds no case")));
  EXPECT_THAT(read(std::string(100'000, '[')), ElementsAre(HasSubstr("nested more than 64")));
  EXPECT_THAT(read(", a", "f.yaml"), ElementsAre(HasSubstr("not valid YAML")));
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i)
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(read(bomb), ElementsAre(HasSubstr(" MiB")));
}

TEST(Reader, HandsOnARowBeforeReadingFarPastIt) {
  for (const auto& [opening, row] : {std::pair{"", "{\"contexts\": [], \"answer\": \"a\"}\n"},
                                     {"[", R"({"contexts": [], "answer": "a"},)"},
                                     {"cases:\n", "- {contexts: [], answer: a}\n"}}) {
    std::string text = opening;
    for (int i = 0; i < 20000; ++i) text += row;
    std::istringstream stream(text);
    std::streamoff read_by_first = 0;
    CaseReader().read(stream, "in", [&](const CaseRow&) {
      read_by_first = read_by_first == 0 ? static_cast<std::streamoff>(stream.tellg()) : read_by_first;
    });
    EXPECT_THAT(read_by_first, AllOf(::testing::Gt(0), ::testing::Lt(100'000))) << row;
  }
}

}  // namespace
}  // namespace evigate
