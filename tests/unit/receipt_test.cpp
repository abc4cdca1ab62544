#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <limits>

#include "evigate/receipt/merkle.hpp"
#include "plant.hpp"

namespace evigate::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Json = nlohmann::json;

HmacKey key_of(char fill) { return *HmacKey::from_bytes(std::string(32, fill)); }

Receipt receipt_of(Plant& plant, char key = 'k') {
  const CaseResult result = plant.check();
  return make_receipts(plant.subject, result, {.plugins = {{"judge", plant.judge->identity()}}}, key_of(key))
      ->generation;
}

TEST(CanonicalJson, LaysNumbersOutAsEcmaScriptDoes) {
  EXPECT_EQ(*canonical_json(Json::array({1e21, 1e20, 1e-6, 1e-7, -0.0, 4.50, 333333333.33333329, 2})),
            "[1e+21,100000000000000000000,0.000001,1e-7,0,4.5,333333333.3333333,2]");
}

TEST(CanonicalJson, SortsKeysByUtf16) {
  EXPECT_EQ(*canonical_json({{"\uFB33", 1}, {"\U0001F602", 2}, {"a", 3}}), "{\"a\":3,\"\U0001F602\":2,\"\uFB33\":1}");
}

TEST(CanonicalJson, RefusesWhatJsonCannotHold) {
  EXPECT_FALSE(canonical_json(std::numeric_limits<double>::quiet_NaN()));
  EXPECT_FALSE(canonical_json("\xFF"));
}

RC_GTEST_PROP(CanonicalJson, NumbersReadBackUnchanged, ()) {
  const auto value = std::bit_cast<double>(*rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()));
  RC_PRE(std::isfinite(value));
  RC_ASSERT(Json::parse(*canonical_json(value)).get<double>() == value);
}

TEST(StrictJson, RefusesAKeyGivenTwice) {
  EXPECT_TRUE(parse_strict_json(R"({"a:\"": {"a": ":"}, "b": [{"a": 1}]})"));
  EXPECT_FALSE(parse_strict_json(R"({"b": [{"a": 1, "\u0061": 2}]})"));
  EXPECT_FALSE(parse_strict_json(std::string(100'000, '[') + std::string(100'000, ']')));
}

merkle::Hash root_by_definition(std::uint64_t first, std::uint64_t count) {
  if (count == 1) return merkle::leaf_hash(std::to_string(first));
  const std::uint64_t left = std::bit_floor(count - 1);
  return merkle::node_hash(root_by_definition(first, left), root_by_definition(first + left, count - left));
}

RC_GTEST_PROP(Merkle, ProofsHoldForTheirOwnPlaceOnly, ()) {
  const auto size = *rc::gen::inRange<std::uint64_t>(1, 200);
  const auto index = *rc::gen::inRange<std::uint64_t>(0, size);
  merkle::Frontier tree;
  std::vector<std::string> stored;
  while (stored.size() < size) stored.push_back(tree.append(root_by_definition(stored.size(), 1)));
  const merkle::NodeReader read = [&](unsigned level, std::uint64_t last) {
    return stored.at(last).substr(std::size_t{32} * level, 32);
  };
  const merkle::Hash root = root_by_definition(0, size);
  RC_ASSERT(tree.root() == root);
  const auto path = merkle::inclusion_proof(index, size, read);
  RC_ASSERT(merkle::verify_inclusion(index, size, root_by_definition(index, 1), path, root));
  RC_ASSERT_FALSE(merkle::verify_inclusion(index + 1, size, root_by_definition(index, 1), path, root));
  const auto growth = merkle::consistency_proof(index + 1, size, read);
  RC_ASSERT(merkle::verify_consistency(index + 1, size, growth, root_by_definition(0, index + 1), root));
  RC_ASSERT_FALSE(merkle::verify_consistency(index + 1, size, growth, root_by_definition(1, index + 1), root));
}

TEST(HmacKey, KeepsFieldsAndKeysApart) {
  EXPECT_NE(key_of('a').hash("ab", "c"), key_of('a').hash("a", "bc"));
  EXPECT_NE(key_of('a').id(), key_of('b').id());
  EXPECT_FALSE(HmacKey::from_bytes("short"));
}

TEST(Receipt, HoldsNoRawText) {
  Plant plant;
  plant.subject.id = "tickets/salary.txt";
  plant.subject.generation = {.model_id = "/srv/secret-model", .system_prompt = "Be brief."};
  const std::string receipt = receipt_of(plant).canonical;
  for (const std::string secret :
       {"Who approves", "manager", "plant", "user:7", "operations", "salary", "Be brief", "docs/", "secret-model"}) {
    EXPECT_THAT(receipt, Not(HasSubstr(secret)));
  }
  EXPECT_THAT(receipt, Not(HasSubstr(sha256_hex(plant.subject.answer))));
}

TEST(Receipt, RepeatsForTheSameInputsAndPairsAcrossKeysByItsBundle) {
  Plant plant;
  const Receipt first = receipt_of(plant);
  EXPECT_EQ(first.canonical, receipt_of(plant).canonical);
  const Json ours = Json::parse(first.canonical);
  const Json theirs = Json::parse(receipt_of(plant, 'z').canonical);
  EXPECT_EQ(ours["context"]["bundle_hash"], theirs["context"]["bundle_hash"]);
  EXPECT_NE(ours["output"]["answer_hash"], theirs["output"]["answer_hash"]);
  plant.subject.generation.temperature = 0.2;
  EXPECT_NE(first.id, receipt_of(plant).id);
}

}  // namespace
}  // namespace evigate::testing
