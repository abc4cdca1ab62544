#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "corpus/codec.hpp"
#include "corpus/shard.hpp"
#include "evigate/core/time.hpp"

namespace evigate::corpus {

/// A term, and its suffixes in each shard.
struct Needle {
  Tokens tokens;
  std::vector<Range> ranges{};
};
using Clause = std::vector<Needle>;

struct Matching {
  std::size_t window = 0;
  bool whole_words = false;
  Deadline deadline{};
};

std::uint64_t occurrences(const Clause& clause);

/// Gives `take` each occurrence of the first clause in one shard that has every other clause near
/// it, until `take` returns false. False if it did.
bool for_each_match(const Shard& shard, std::size_t shard_index, const Codec& codec, const std::vector<Clause>& clauses,
                    const Matching& matching, const std::function<bool(std::size_t)>& take);

}  // namespace evigate::corpus
