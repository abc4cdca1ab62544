#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "corpus/suffix_sort.hpp"
#include "evigate/corpus/index.hpp"
#include "scratch.hpp"
#include "system/failure.hpp"

namespace evigate {
namespace {

std::vector<std::uint32_t> sorted_suffixes(const std::string& text, std::size_t width) {
  const std::string padded = text + std::string(corpus::sort_padding, '\0');
  std::vector<std::uint32_t> order;
  corpus::sort_suffixes(
      std::string_view(padded).substr(0, text.size()), width, 2,
      [&](std::span<const std::uint32_t> block) { order.insert(order.end(), block.begin(), block.end()); });
  return order;
}

RC_GTEST_PROP(SuffixSort, AgreesWithSortingWholeSuffixes, ()) {
  const std::size_t width = *rc::gen::element<std::size_t>(1, 2, 4);
  const auto piece = rc::gen::container<std::string>(rc::gen::element('\0', 'a', '\xFF'));
  std::string text;
  for (int part = *rc::gen::inRange(0, 4); part >= 0; --part) {
    const std::string repeated = *piece;
    for (int copies = *rc::gen::inRange(1, 70); copies > 0; --copies) text += repeated;
  }
  text.resize(text.size() / width * width);
  std::vector<std::uint32_t> expected(text.size() / width);
  std::iota(expected.begin(), expected.end(), 0U);
  std::ranges::sort(expected, {}, [&](std::uint32_t token) { return std::string_view(text).substr(token * width); });
  RC_ASSERT(sorted_suffixes(text, width) == expected);
}

TEST(SuffixSort, TakesOneByteRepeatedAMillionTimes) {
  for (const char byte : {'\0', 'a'}) {
    const auto order = sorted_suffixes(std::string(1'000'000, byte), 1);
    EXPECT_EQ(order.size(), 1'000'000U);
    EXPECT_TRUE(std::ranges::is_sorted(order, std::greater{}));
  }
}

std::shared_ptr<const CorpusCounter> index_of(const std::vector<std::string>& documents, const Scratch& scratch,
                                              std::size_t shards = 1) {
  for (std::size_t shard = 0; shard < std::min(shards, documents.size()); ++shard) {
    std::ofstream file(scratch / "corpus.jsonl");
    for (std::size_t i = shard; i < documents.size(); i += shards)
      file << nlohmann::json{{"text", documents[i]}} << '\n';
    file.close();
    must(build_index({.corpus = {scratch / "corpus.jsonl"}, .out = scratch / "index", .append = true}));
  }
  return must(open_index({.folders = {scratch / "index"}}));
}

std::uint64_t count_of(const CorpusCounter& counter, const CountQuery& query) {
  return must(counter.count(std::array{query}, {}).at(0)).value;
}

using Places = std::vector<std::pair<std::size_t, std::size_t>>;

std::uint64_t scan(const std::vector<std::string>& documents, const CountQuery& query) {
  std::vector<Places> clauses;
  for (const auto& terms : query.clauses) {
    Places& places = clauses.emplace_back();
    for (const std::string& term : terms) {
      for (std::size_t document = 0; document < documents.size(); ++document) {
        for (std::size_t at = 0; (at = documents[document].find(term, at)) != std::string::npos; ++at)
          places.emplace_back(document, at);
      }
    }
  }
  std::ranges::stable_sort(clauses, {}, &Places::size);
  const auto matches = [&](const auto& anchor) {
    const auto is_near = [&](const auto& place) {
      return place.first == anchor.first && place.second + query.window >= anchor.second &&
             place.second <= anchor.second + query.window;
    };
    return std::ranges::all_of(clauses, [&](const Places& places) { return std::ranges::any_of(places, is_near); });
  };
  return std::min(query.enough, static_cast<std::uint64_t>(std::ranges::count_if(clauses[0], matches)));
}

RC_GTEST_PROP(Index, CountsAsAScanOfTheDocumentsDoes, ()) {
  const auto letter = rc::gen::weightedElement<char>({{8, 'a'}, {4, 'b'}, {2, ' '}, {1, 'c'}});
  const auto documents =
      *rc::gen::nonEmpty(rc::gen::container<std::vector<std::string>>(rc::gen::container<std::string>(letter)));
  const Scratch scratch;
  const auto counter = index_of(documents, scratch, *rc::gen::inRange<std::size_t>(1, 3));
  const auto few = [](const auto& generator) {
    return rc::gen::resize(3, rc::gen::nonEmpty(rc::gen::container<std::vector<decltype(*generator)>>(generator)));
  };
  const auto term = rc::gen::resize(5, rc::gen::nonEmpty(rc::gen::container<std::string>(letter)));
  for (int i = 0; i < 8; ++i) {
    const CountQuery query{*few(few(term)), *rc::gen::element<std::size_t>(0, 1, 3, 7, 8, 200),
                           *rc::gen::element<std::uint64_t>(1, 5, count_all)};
    RC_ASSERT(count_of(*counter, query) == scan(documents, query));
  }
}

TEST(Index, AMatchInANeighbouringDocumentCancelsNothing) {
  const Scratch scratch;
  const auto counter = index_of({"Rome is old.", "Ann was born in Rome.", "Bob."}, scratch);
  EXPECT_EQ(count_of(*counter, {parse_clauses("Ann AND Rome")}), 1U);
  EXPECT_EQ(count_of(*counter, {parse_clauses("Bob AND Rome")}), 0U);
}

TEST(Index, WholeWordsAllowKoreanParticles) {
  const Scratch scratch;
  const auto counter =
      index_of({"Annual, JoAnn, Ann's and Anné: Ann", "김철수는 서울에서는 대서울 김철이었다"}, scratch);
  const auto words = [&](const char* term) { return count_of(*counter, {.clauses = {{term}}, .whole_words = true}); };
  EXPECT_EQ(words("Ann"), 2U);
  EXPECT_EQ(words("서울"), 1U);
  EXPECT_EQ(words("김철"), 1U);
  EXPECT_EQ(words("김철수"), 1U);
}

TEST(Index, DamageGivesAnErrorOrACountButNeverACrash) {
  const Scratch scratch;
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same damage on every run
  std::string text;
  while (text.size() < 3000) text += std::to_string(random() % 300) + ' ';
  index_of({text, text.substr(100)}, scratch);
  std::size_t errors = 0;
  for (int round = 0; round < 200; ++round) {
    const auto path = scratch / "index" / (round % 2 == 0 ? "table.0" : "tokenized.0");
    std::fstream(path, std::ios::in | std::ios::out | std::ios::binary)
        .seekp(static_cast<std::streamoff>(random() % 5000))
        .put(static_cast<char>(random()));
    const CountQuery query{{{std::to_string(random() % 300)}, {"1"}}, 50, count_all, true};
    const auto count = must(open_index({.folders = {scratch / "index"}}))->count(std::array{query}, {}).at(0);
    if (count) continue;
    ++errors;
    EXPECT_THAT(count.error().place, ::testing::EndsWith(".0"));
  }
  EXPECT_GT(errors, 0U);
  EXPECT_FALSE(verify_index(scratch / "index"));
}

}  // namespace
}  // namespace evigate
