#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <sstream>

#include "evigate/eval/calibrate.hpp"
#include "evigate/io/cases.hpp"

namespace evigate {
namespace {

using ::testing::HasSubstr;

std::vector<CaseRow> read(const std::string& name, const std::string& text, ReadOptions options = {}) {
  std::istringstream stream(text);
  std::vector<CaseRow> rows;
  CaseReader(std::move(options)).read(stream, name, [&](CaseRow row) { rows.push_back(std::move(row)); });
  return rows;
}

/// "question/passage/passage/answer", or the fault.
std::string gist(const std::vector<CaseRow>& rows) {
  std::string out;
  for (const CaseRow& row : rows) {
    out += row.error ? row.error->describe() : row.subject.question;
    for (const Passage& passage : row.error ? Bundle{} : row.subject.contexts) out += "/" + passage.text;
    out += "/" + row.subject.answer;
  }
  return out;
}

TEST(Shapes, EveryToolsRowGivesTheSameCase) {
  for (
      const char* text : {
          R"({"user_input": "Q", "retrieved_contexts": ["a", "b"], "response": "A", "reference_contexts": ["x"], "answer": "gold"})",
          R"({"input": "Q", "retrieval_context": ["a", "b"], "actual_output": "A", "context": ["x"]})",
          R"({"testCases": [{"input": "Q", "retrievalContext": "a|b", "actualOutput": "A"}]})",
          R"({"vars": {"query": "Q", "context": ["a", "b"]}, "providerOutput": "A"})",
          R"({"results": [{"query": "Q", "retrieved_context": [{"doc_id": "d", "text": "a"}, {"doc_id": "d", "text": "b"}], "response": "A"}]})",
          R"({"input": "Q", "context": [{"page_content": "a", "type": "Document"}, {"page_content": "b", "metadata": {}}], "answer": "A"})",
          R"-({"input": "Q", "context": "[Document(metadata={'p': 1}, page_content='a'), Document(page_content='b')]", "answer": "A"})-",
          R"({"input.value": "Q", "retrieval.documents.10.document.content": "b", "retrieval.documents.2.document.content": "a", "output.value": "A"})",
          R"({"attributes": {"input": {"value": "Q"}, "retrieval": {"documents": [{"document": {"content": "a"}}, {"document.content": "b"}]}, "output": {"value": "A"}}})",
          R"({"question": {"0": "Q"}, "contexts": {"0": ["a", "b"]}, "answer": {"0": "A"}})",
          R"({"question": ["Q"], "contexts": [["a", "b"]], "answer": ["A"]})",
          R"({"7": {"question": "Q", "contexts": "['a' 'b']", "answer": "A"}})",
          R"({"columns": ["query", "context", "response"], "index": [0], "data": [["Q", "[\"a\", \"b\"]", "A"]]})",
      }) {
    EXPECT_EQ(gist(read("rows.json", text)), "Q/a/b/A") << text;
  }
}

TEST(Shapes, IdealEvidenceIsNotWhatWasRetrieved) {
  EXPECT_THAT(gist(read("a.json", R"({"input": "Q", "context": ["x"], "actual_output": "A"})")),
              HasSubstr("`contexts` is missing"));
  EXPECT_THAT(gist(read("a.json", R"({"user_input": "Q", "reference_contexts": ["x"], "response": "A"})")),
              HasSubstr("`contexts` is missing"));
}

TEST(Shapes, OneTextStaysOnePassage) {
  EXPECT_EQ(gist(read("a.json", R"({"query": "Q", "context": "[1] a|b", "response": "A"})")), "Q/[1] a|b/A");
  EXPECT_EQ(gist(read("a.json", R"({"query": "Q", "context": "[{\"open\": 9}]", "response": "A"})")),
            "Q/[{\"open\": 9}]/A");
  EXPECT_THAT(gist(read("a.json", R"({"query": "Q", "context": "['a', 'b", "response": "A"})")),
              HasSubstr("cut short"));
}

TEST(Shapes, AMapCoversTheRestAndLabelsComeAlong) {
  const ReadOptions options{.map = {{"question", "turns[0].text"}, {"contexts", "hits[].body"}, {"answer", "out"}}};
  EXPECT_EQ(
      gist(read("a.json",
                R"({"turns": [{"text": "Q"}], "hits": [{"body": "a"}, {"body": "b"}], "out": "A", "answer": "gold"})",
                options)),
      "Q/a/b/A");
  const auto rows = read(
      "a.json",
      R"({"input": "Q", "context": [{"page_content": "a", "metadata": {"access": {"tenant": "t"}}}], "answer": "A"})");
  EXPECT_TRUE(rows.at(0).subject.contexts.at(0).access);
}

TEST(Csv, AsSpreadsheetsSaveIt) {
  for (const char* text : {
           "question,contexts,answer\nQ,\"['a', 'b']\",A",
           "\xEF\xBB\xBF,User Input,Retrieved Contexts,RESPONSE\r\n0,Q,\"['a'\r\n 'b']\",A\r\n,,,\r\n",
           "sep=;\nQuestion;Contexts;Answer;\nQ;['a', 'b'];A;\n",
           "Results for March;;\r\r\"question\";\"contexts\";\"answer\"\rQ;\"[\"\"a\"\", \"\"b\"\"]\";A\r",
           "\tinput\tactual_output\tretrieval_context\n0\tQ\tA\ta|b\n\tinput\tactual_output\tretrieval_context\n",
           "question, contexts, answer\nQ, \"['a', 'b']\", A\n",
       }) {
    EXPECT_EQ(gist(read("rows.csv", text)), "Q/a/b/A") << text;
    EXPECT_EQ(gist(read("<stdin>", text)), "Q/a/b/A") << text;
  }
}

TEST(Csv, ABadRowIsNamedAndCostsOnlyItself) {
  const auto rows = read(
      "a.csv", "question,contexts,answer,Principal.id\nQ,a,Yes, it is,u\nQ,caf\xE9,A\nQ,,A\nQ,a,A,user:1\nQ,\"a,A\n");
  ASSERT_EQ(rows.size(), 5U);
  EXPECT_THAT(gist(rows),
              ::testing::ContainsRegex("a.csv:2: the row has 5 cells.*a.csv:3: the row is not UTF-8.*a.csv:4: "
                                       "`contexts` is missing.*Q/a/A.*a.csv:6: a quotation"));
  EXPECT_EQ(rows[3].subject.principal.value_or(Principal{}).id, "user:1");
}

RC_GTEST_PROP(Csv, ASampleForPeopleReadsBackAndHoldsNoFormula, ()) {
  const auto text = rc::gen::map(rc::gen::container<std::string>(rc::gen::elementOf(std::string("a,;\"\\\n=[]{}|@ "))),
                                 [](const std::string& part) { return part + "z"; });
  const Case subject{.id = *text, .question = *text, .contexts = {{*text}, {*text, "p"}}, .answer = *text};
  const std::string row = sample_row(subject, 2, {});
  const auto rows = read("sample.csv", std::string(sample_header()) + row);
  RC_ASSERT(gist(rows) == gist({{subject, ""}}));
  RC_ASSERT(rows.at(0).subject.id == subject.id);
  RC_ASSERT_FALSE(row.starts_with("\"=") || row.starts_with("\"@"));
}

}  // namespace
}  // namespace evigate
