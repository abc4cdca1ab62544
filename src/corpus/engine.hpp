#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "corpus/matching.hpp"
#include "evigate/corpus/index.hpp"

namespace evigate::corpus {

/// An open index, asked in tokens. Calls that return no Result throw a Failure on damage.
class Engine final : public CorpusCounter {
 public:
  explicit Engine(const IndexOptions& options);

  [[nodiscard]] Identity identity() const override { return {.name = "index", .revision = revision_}; }
  [[nodiscard]] Result<CorpusSize> size(Deadline deadline) const override;
  [[nodiscard]] std::vector<Result<Count>> count(std::span<const CountQuery> queries, Deadline deadline) const override;

  [[nodiscard]] const Codec& codec() const { return *codec_; }
  [[nodiscard]] const std::deque<Shard>& shards() const { return shards_; }

  /// Fills in the needles' ranges.
  void locate(std::span<Needle* const> needles) const;
  [[nodiscard]] Needle locate(Tokens tokens) const;

  /// Gives `take` the shard and place of each match of located clauses, until it returns false.
  void for_each_match(std::vector<Clause> clauses, const Matching& matching,
                      const std::function<bool(std::size_t, std::size_t)>& take) const;

  /// How often each token follows a located needle.
  [[nodiscard]] std::map<std::uint32_t, std::uint64_t> next_tokens(const Needle& needle) const;
  /// The longest end of `tokens` that occurs.
  [[nodiscard]] Needle longest_suffix(std::string_view tokens) const;

 private:
  [[nodiscard]] std::vector<Clause> encode(const CountQuery& query) const;
  [[nodiscard]] std::uint64_t count_located(std::vector<Clause> clauses, const CountQuery& query,
                                            Deadline deadline) const;

  std::deque<Shard> shards_;
  std::shared_ptr<const Codec> codec_;
  std::string revision_;
};

}  // namespace evigate::corpus
