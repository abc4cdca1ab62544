#include "corpus/suffix_sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstring>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "system/pages.hpp"
#include "system/parallel.hpp"
#include "system/pool.hpp"

namespace evigate::corpus {
namespace {

/// Twelve bytes of a suffix above its token number, so that one vectorised sort orders both.
using Entry = hwy::uint128_t;
using Entries = std::span<Entry>;
constexpr std::size_t key_bytes = 12;

std::size_t position_of(const Entry& entry) { return entry.lo & UINT32_MAX; }
bool share_key(const Entry& a, const Entry& b) { return a.hi == b.hi && ((a.lo ^ b.lo) >> 32U) == 0; }

/// A difference cover: from any two positions, one step of less than `period` reaches two that are
/// both in the sample. The sample's ranks then settle what the bytes before them do not.
constexpr std::size_t root = 32;
constexpr std::size_t period = root * root;
constexpr std::size_t per_period = (2 * root) - 1;
static_assert((4 * period) + (2 * key_bytes) <= sort_padding);

bool is_sampled(std::size_t position) { return position % period < root || position % root == 0; }

std::size_t sample_index(std::size_t position) {
  const std::size_t offset = position % period;
  return (position / period * per_period) + (offset < root ? offset : root - 1 + (offset / root));
}

std::size_t step_to_sample(std::size_t a, std::size_t b) { return (((a - b) % root) - a) % period; }

struct Scratch {
  explicit Scratch(std::size_t size) : entries(size), positions(size) {}
  system::Pages<Entry> entries;
  system::Pages<std::uint32_t> positions;
  hwy::Sorter sorter;
};

class SuffixSorter {
 public:
  SuffixSorter(std::string_view text, std::size_t width, std::size_t threads)
      : text_(text.data(), text.size() + sort_padding),
        width_(width),
        tokens_(text.size() / width),
        // Each thread holds a block, and all of them together may take less than a byte a token.
        threads_(std::clamp<std::size_t>(tokens_ >> 16U, 1, std::min<std::size_t>(threads, width == 4 ? 4 : 8))),
        ranks_(((tokens_ / period) + 1) * per_period) {}

  void run(const std::function<void(std::span<const std::uint32_t>)>& take) {
    const std::vector<std::size_t> splitters =
        rank_sample(std::min<std::size_t>((width_ == 4 ? 48 : 32) * threads_, 256));
    system::Pages<std::uint8_t> block_of(tokens_);
    const std::vector<std::size_t> sizes = assign_blocks(splitters, block_of.span());
    const system::Pool<Scratch> pool;
    std::mutex mutex;
    std::condition_variable turned;
    std::size_t turn = 0;
    std::exception_ptr failure;
    system::parallel_for(threads_, sizes.size(), [&](std::size_t block) {
      std::unique_lock lock(mutex, std::defer_lock);
      try {
        pool.lend([&] { return std::make_unique<Scratch>(std::ranges::max(sizes)); },
                  [&](Scratch& scratch) {
                    const auto sorted = sort_block(block_of.span(), block, sizes[block], scratch);
                    lock.lock();
                    turned.wait(lock, [&] { return turn == block || failure; });
                    if (failure) std::rethrow_exception(failure);
                    take(sorted);
                    return ++turn;
                  });
        turned.notify_all();
      } catch (...) {
        if (!lock) lock.lock();
        failure = std::current_exception();
        turned.notify_all();
        throw;
      }
    });
  }

 private:
  [[nodiscard]] const char* at(std::size_t position, std::size_t depth) const {
    return &text_[(position * width_) + depth];
  }

  [[nodiscard]] std::uint64_t word_at(std::size_t position, std::size_t depth) const {
    std::uint64_t word = 0;
    std::memcpy(&word, at(position, depth), sizeof word);
    return __builtin_bswap64(word);
  }

  [[nodiscard]] Entry entry_at(std::size_t position, std::size_t depth) const {
    return {.lo = (word_at(position, depth + 4) << 32U) | position, .hi = word_at(position, depth)};
  }

  /// Past the end, the shorter suffix comes first.
  [[nodiscard]] std::int64_t rank_at(std::size_t position) const {
    return position < tokens_ ? ranks_[sample_index(position)] : -1 - static_cast<std::int64_t>(position - tokens_);
  }

  [[nodiscard]] int compare(std::size_t a, std::size_t b, std::size_t depth, std::size_t limit) const {
    if (depth >= limit) return 0;
    // Most differ at once, and memcmp would wait for a second cache line.
    for (const std::size_t end = std::min(limit, depth + 24); depth + 8 <= end; depth += 8) {
      if (word_at(a, depth) != word_at(b, depth)) return word_at(a, depth) < word_at(b, depth) ? -1 : 1;
    }
    return std::memcmp(at(a, depth), at(b, depth), limit - depth);
  }

  [[nodiscard]] bool precedes(std::size_t a, std::size_t b, std::size_t depth) const {
    const std::size_t step = step_to_sample(a, b);
    const int order = compare(a, b, depth, step * width_);
    return order != 0 ? order < 0 : rank_at(a + step) < rank_at(b + step);
  }

  /// How far from `depth` all of them agree, in whole words, within a period.
  [[nodiscard]] std::size_t common_depth(Entries entries, std::size_t depth) const {
    std::size_t limit = period * width_;
    for (const Entry& entry : entries.subspan(1)) {
      std::size_t same = depth;
      while (same < limit && word_at(position_of(entry), same) == word_at(position_of(entries[0]), same)) same += 8;
      limit = std::min(limit, same);
    }
    return std::max(limit, depth);
  }

  /// Sorts entries that agree before `depth` and hold their keys there. `less` settles the last few.
  template <class Less>
  void sort_from(Entries entries, std::size_t depth, const hwy::Sorter& sorter, const Less& less) const {
    sorter(entries.data(), entries.size(), hwy::SortAscending());
    settle_ties(entries, depth + key_bytes, sorter, less);
  }

  template <class Less>
  void settle_ties(Entries entries, std::size_t depth, const hwy::Sorter& sorter, const Less& less) const {
    constexpr std::size_t lookahead = 24;
    std::size_t fetched = 0;
    for (std::size_t start = 0, end = 1; start < entries.size(); start = end++) {
      while (end < entries.size() && share_key(entries[start], entries[end])) ++end;
      const Entries tied = entries.subspan(start, end - start);
      if (tied.size() == 1) continue;
      if (tied.size() > 4 * lookahead) fetched = end;
      for (fetched = std::max(fetched, start); fetched < std::min(end + lookahead, entries.size()); ++fetched) {
        __builtin_prefetch(at(position_of(entries[fetched]), depth));
        __builtin_prefetch(at(position_of(entries[fetched]), depth + 40));
      }
      const std::size_t from = tied.size() == entries.size() ? common_depth(tied, depth) : depth;
      if (tied.size() <= 4 || from >= period * width_) {
        std::ranges::sort(tied, [&](std::size_t a, std::size_t b) { return less(a, b, from); }, position_of);
        continue;
      }
      for (std::size_t i = 0; i < tied.size(); ++i) {
        if (i + lookahead < tied.size()) __builtin_prefetch(at(position_of(tied[i + lookahead]), from));
        tied[i] = entry_at(position_of(tied[i]), from);
      }
      sort_from(tied, from, sorter, less);
    }
  }

  /// Sorts the sample by one period of text each, and marks with a key of 1 those that equal the one before.
  void sort_sample(Entries sample) const {
    hwy::Sorter()(sample.data(), sample.size(), hwy::SortAscending());
    std::vector<std::size_t> cuts{0};
    while (cuts.back() < sample.size()) {
      std::size_t cut = std::min(cuts.back() + 65536, sample.size());
      while (cut < sample.size() && share_key(sample[cut - 1], sample[cut])) ++cut;
      cuts.push_back(cut);
    }
    const std::size_t limit = period * width_;
    system::parallel_for(threads_, cuts.size() - 1, [&](std::size_t index) {
      const Entries part = sample.subspan(cuts[index], cuts[index + 1] - cuts[index]);
      settle_ties(part, key_bytes, hwy::Sorter(),
                  [&](std::size_t a, std::size_t b, std::size_t depth) { return compare(a, b, depth, limit) < 0; });
      for (std::size_t i = 0; i < part.size(); ++i) {
        if (i + 16 < part.size()) __builtin_prefetch(at(position_of(part[i + 16]), 0));
        part[i].hi = i > 0 && compare(position_of(part[i - 1]), position_of(part[i]), 0, limit) == 0 ? 1 : 0;
      }
    });
  }

  /// Ranks the sample by prefix doubling, and gives the suffixes at which blocks start.
  std::vector<std::size_t> rank_sample(std::size_t blocks) {
    system::Pages<Entry> storage(ranks_.size());
    std::size_t count = 0;
    for (std::size_t position = 0; position < tokens_; ++position) {
      if (is_sampled(position)) storage.span()[count++] = entry_at(position, 0);
    }
    const Entries sample = storage.span().first(count);
    sort_sample(sample);
    std::vector<std::array<std::uint32_t, 2>> ties;
    const auto rank = [&](std::size_t from, std::size_t to, const auto& is_tied_with_last) {
      for (std::size_t start = from, end = from + 1; start < to; start = end++) {
        while (end < to && is_tied_with_last(end)) ++end;
        for (std::size_t i = start; i < end; ++i)
          ranks_[sample_index(position_of(sample[i]))] = static_cast<std::uint32_t>(start);
        if (end - start > 1) ties.push_back({static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(end)});
      }
    };
    rank(0, count, [&](std::size_t i) { return sample[i].hi == 1; });
    const hwy::Sorter sorter;
    for (std::size_t reach = period; !ties.empty(); reach *= 2) {
      for (const auto [start, end] : std::exchange(ties, {})) {
        const Entries tied = sample.subspan(start, end - start);
        for (Entry& entry : tied) {
          const std::size_t position = position_of(entry);
          entry = {.lo = position, .hi = static_cast<std::uint64_t>(rank_at(position + reach) + (INT64_C(1) << 40U))};
        }
        sorter(tied.data(), tied.size(), hwy::SortAscending());
        rank(start, end, [&](std::size_t i) { return sample[i].hi == sample[i - 1].hi; });
      }
    }
    std::vector<std::size_t> splitters;
    for (std::size_t block = 1; block < blocks; ++block)
      splitters.push_back(position_of(sample[block * count / blocks]));
    return splitters;
  }

  /// Notes each suffix's block, and gives the blocks' sizes.
  [[nodiscard]] std::vector<std::size_t> assign_blocks(const std::vector<std::size_t>& splitters,
                                                       std::span<std::uint8_t> block_of) const {
    std::array<std::uint64_t, 256> keys{};
    keys.fill(UINT64_MAX);
    std::ranges::transform(splitters, keys.begin(), [&](std::size_t position) { return word_at(position, 0); });
    const std::size_t first_step = std::bit_floor(splitters.size());
    std::vector<std::array<std::size_t, 256>> counts(threads_);
    system::parallel_for(threads_, threads_, [&](std::size_t part) {
      std::array<std::size_t, 256> count{};
      for (std::size_t position = tokens_ * part / threads_, end = tokens_ * (part + 1) / threads_; position < end;
           ++position) {
        const std::uint64_t key = word_at(position, 0);
        std::size_t block = 0;
        for (std::size_t step = first_step; step > 0; step /= 2)
          block += static_cast<std::size_t>(keys[block + step - 1] < key) * step;
        if (keys[block] == key) {
          const auto is_passed = [&](std::size_t splitter) {
            return word_at(splitter, 0) == key && !precedes(position, splitter, 8);
          };
          const auto rest = std::span(splitters).subspan(block);
          block += static_cast<std::size_t>(std::ranges::partition_point(rest, is_passed) - rest.begin());
        }
        block_of[position] = static_cast<std::uint8_t>(block);
        ++count[block];
      }
      counts[part] = count;
    });
    std::vector<std::size_t> sizes(splitters.size() + 1);
    for (const auto& count : counts) std::ranges::transform(sizes, count, sizes.begin(), std::plus{});
    return sizes;
  }

  [[nodiscard]] std::span<const std::uint32_t> sort_block(std::span<const std::uint8_t> block_of, std::size_t block,
                                                          std::size_t size, Scratch& scratch) const {
    const auto positions = scratch.positions.span().first(size);
    const Entries entries = scratch.entries.span().first(size);
    const std::string_view blocks(reinterpret_cast<const char*>(block_of.data()), block_of.size());
    constexpr std::size_t lag = 16;
    for (std::size_t i = 0, next = 0; i < size + lag; ++i) {
      if (i < size) {
        next = blocks.find(static_cast<char>(block), next);
        __builtin_prefetch(at(next, 0));
        positions[i] = static_cast<std::uint32_t>(next++);
      }
      if (i >= lag) entries[i - lag] = entry_at(positions[i - lag], 0);
    }
    sort_from(entries, 0, scratch.sorter,
              [&](std::size_t a, std::size_t b, std::size_t depth) { return precedes(a, b, depth); });
    std::ranges::transform(entries, positions.begin(),
                           [](const Entry& entry) { return static_cast<std::uint32_t>(position_of(entry)); });
    return positions;
  }

  std::string_view text_;
  std::size_t width_;
  std::size_t tokens_;
  std::size_t threads_;
  std::vector<std::uint32_t> ranks_;
};

}  // namespace

void sort_suffixes(std::string_view text, std::size_t width, std::size_t threads,
                   const std::function<void(std::span<const std::uint32_t>)>& take) {
  if (!text.empty()) SuffixSorter(text, width, threads).run(take);
}

}  // namespace evigate::corpus
