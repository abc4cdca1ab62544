#include "corpus/matching.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "system/failure.hpp"
#include "text/word_edges.hpp"

namespace evigate::corpus {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Where a clause may be, to within a window. Reading a clause's places off the table is far cheaper
/// than reading the text around each place of the other.
class Sieve {
 public:
  Sieve(const Shard& shard, std::size_t shard_index, const Clause& clause, std::size_t count, std::size_t reach)
      : reach_(reach),
        shift_(static_cast<unsigned>(std::bit_width(reach))),
        words_(std::bit_ceil(std::min(count, (shard.text().size() >> shift_ >> 6U) + 1))) {
    for (const Needle& needle : clause) {
      const Range range = needle.ranges[shard_index];
      for (std::size_t rank = range.start; rank < range.end; ++rank) {
        const std::size_t cell = shard.pointer(rank) >> shift_;
        words_[(cell / 64) & (words_.size() - 1)] |= std::uint64_t{1} << (cell % 64);
      }
    }
  }

  [[nodiscard]] bool may_be_near(std::size_t pointer) const {
    const auto has = [&](std::size_t place) {
      const std::size_t cell = place >> shift_;
      return (words_[(cell / 64) & (words_.size() - 1)] >> (cell % 64)) & 1U;
    };
    return (has(pointer - std::min(pointer, reach_)) | has(pointer) | has(pointer + reach_)) != 0;
  }

 private:
  std::size_t reach_;
  unsigned shift_;
  std::vector<std::uint64_t> words_;
};

class Scanner {
 public:
  Scanner(const Shard& shard, const Codec& codec, const std::vector<Clause>& clauses, const Matching& matching)
      : text_(shard.text()),
        codec_(codec),
        clauses_(clauses),
        width_(shard.width()),
        reach_(matching.window * width_),
        whole_words_(matching.whole_words) {
    for (const Clause& clause : std::span(clauses).subspan(1)) {
      for (const Needle& needle : clause) rare_bytes_.push_back(shard.rarest_byte(needle.tokens));
    }
  }

  [[nodiscard]] bool matches(std::size_t pointer, std::size_t size) const {
    if (!stands_alone(pointer, size)) return false;
    if (clauses_.size() == 1) return true;
    const Span starts = near(pointer);
    std::size_t term = 0;
    for (const Clause& clause : std::span(clauses_).subspan(1)) {
      bool is_found = false;
      for (const Needle& needle : clause) {
        is_found = is_found || starts_in(starts, needle.tokens, rare_bytes_[term]);
        ++term;
      }
      if (!is_found) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] bool is_separator(std::size_t at) const {
    return at % width_ == 0 && text_.substr(at, width_).find_first_not_of('\xFF') == nowhere;
  }

  /// Where a term may start: within the window, and within the document.
  [[nodiscard]] Span near(std::size_t pointer) const {
    Span span{pointer - std::min(pointer, reach_), std::min(pointer + reach_ + 1, text_.size())};
    const std::string_view ahead = text_.substr(0, span.end);
    std::size_t next = ahead.find('\xFF', pointer + 1);
    while (next != nowhere && !is_separator(next)) next = ahead.find('\xFF', next + 1);
    span.end = std::min(span.end, next);
    for (std::size_t end = pointer; end > span.start;) {
      const auto* found = static_cast<const char*>(::memrchr(&text_[span.start], 0xFF, end - span.start));
      if (found == nullptr) break;
      end = static_cast<std::size_t>(found - text_.data());
      if (is_separator(end)) span.start = end;
    }
    return span;
  }

  [[nodiscard]] bool starts_in(Span starts, std::string_view needle, std::size_t rare) const {
    const std::string_view searched = text_.substr(0, starts.end + rare);
    for (std::size_t at = starts.start + rare; (at = searched.find(needle[rare], at)) != nowhere; ++at) {
      const std::size_t start = at - rare;
      if (text_.substr(start).starts_with(needle) && start % width_ == 0 && stands_alone(start, needle.size()))
        return true;
    }
    return false;
  }

  [[nodiscard]] bool stands_alone(std::size_t start, std::size_t size) const {
    if (!whole_words_) return true;
    if (codec_.is_bytes()) return text::is_whole_word(text_, {start, std::min(start + size, text_.size())});
    // A few tokens on each side hold the characters that decide.
    std::size_t first = start;
    while (first > 0 && start - first < 4 * width_ && !is_separator(first - width_)) first -= width_;
    const std::size_t end = std::min(start + size, text_.size());
    std::size_t last = end;
    while (last < text_.size() && last - end < 16 * width_ && !is_separator(last)) last += width_;
    const std::string before = codec_.decode(Span{first, start}.of(text_));
    const std::string term = codec_.decode(Span{start, end}.of(text_));
    return text::is_whole_word(before + term + codec_.decode(Span{end, last}.of(text_)),
                               {before.size(), before.size() + term.size()});
  }

  std::string_view text_;
  const Codec& codec_;
  const std::vector<Clause>& clauses_;
  std::size_t width_;
  std::size_t reach_;
  bool whole_words_;
  std::vector<std::size_t> rare_bytes_;
};

std::size_t count_in(const Clause& clause, std::size_t shard_index) {
  std::size_t count = 0;
  for (const Needle& needle : clause) count += needle.ranges[shard_index].size();
  return count;
}

}  // namespace

std::uint64_t occurrences(const Clause& clause) {
  std::uint64_t count = 0;
  for (const Needle& needle : clause) {
    for (const Range& range : needle.ranges) count += range.size();
  }
  return count;
}

namespace {

/// Fills `pointers` from `rank` on with what the sieve lets through, and starts fetching their text.
std::span<const std::size_t> next_candidates(const Shard& shard, const std::optional<Sieve>& sieve, std::size_t& rank,
                                             std::size_t end, std::span<std::size_t> pointers) {
  std::size_t count = 0;
  for (; rank < end && count < pointers.size(); ++rank) {
    const std::size_t pointer = shard.pointer(rank);
    if (sieve && !sieve->may_be_near(pointer)) continue;
    __builtin_prefetch(&shard.text()[pointer]);
    pointers[count++] = pointer;
  }
  return pointers.first(count);
}

}  // namespace

bool for_each_match(const Shard& shard, std::size_t shard_index, const Codec& codec, const std::vector<Clause>& clauses,
                    const Matching& matching, const std::function<bool(std::size_t)>& take) {
  if (std::ranges::any_of(clauses, [&](const Clause& clause) { return count_in(clause, shard_index) == 0; }))
    return true;
  constexpr std::size_t batch = 8;
  constexpr std::size_t places_per_scan = 64;  // Reading this many off the table costs about one scan.
  const Scanner scanner(shard, codec, clauses, matching);
  const std::size_t reach = matching.window * shard.width();
  const std::size_t others = clauses.size() > 1 ? count_in(clauses[1], shard_index) : 0;
  const bool sieve_pays = others > 0 && others / places_per_scan < count_in(clauses[0], shard_index);
  std::optional<Sieve> sieve;
  std::size_t scans = 0;
  std::array<std::size_t, batch> pointers{};
  for (const Needle& needle : clauses[0]) {
    const Range range = needle.ranges[shard_index];
    for (std::size_t rank = range.start; rank < range.end;) {
      // A few scans come first, since a caller who wants one match may have it at once.
      if (sieve_pays && !sieve && scans >= others / places_per_scan / 8)
        sieve.emplace(shard, shard_index, clauses[1], others, reach);
      for (const std::size_t pointer : next_candidates(shard, sieve, rank, range.end, pointers)) {
        if (scanner.matches(pointer, needle.tokens.size()) && !take(pointer)) return false;
        if (++scans % 1024 == 0 && matching.deadline.passed())
          throw Failure({ErrorCode::deadline, "the deadline passed while counting"});
      }
    }
  }
  return true;
}

}  // namespace evigate::corpus
