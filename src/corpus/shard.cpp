#include "corpus/shard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "corpus/manifest.hpp"

namespace evigate::corpus {
namespace {

namespace fs = std::filesystem;

fs::path existing(fs::path path) {
  if (!fs::is_regular_file(path)) fail_damaged(path, "it is missing");
  return path;
}

std::uint64_t number_at(const system::MappedFile& file, std::size_t index) {
  std::uint64_t value = 0;
  std::memcpy(&value, &file.bytes()[index * sizeof value], sizeof value);
  return value;
}

/// The first eight bytes, as a number that orders as they do.
std::uint64_t key_of(std::string_view bytes) {
  std::uint64_t word = 0;
  if (bytes.size() >= sizeof word) [[likely]] {
    std::memcpy(&word, bytes.data(), sizeof word);
  } else {
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
  }
  return __builtin_bswap64(word);
}

}  // namespace

/// A binary search, which also checks that the suffixes on its way are in order.
struct Shard::Search {
  enum class Goal : std::uint8_t { any_match, first_match, past_matches };
  struct Probe {
    std::uint64_t key;
    std::size_t pointer = SIZE_MAX;
  };
  std::string_view needle;
  std::uint64_t needle_key;
  Range range;
  Goal goal = Goal::any_match;
  bool has_match = false;
  Probe below{0};
  Probe above{UINT64_MAX};
  Probe last{0};

  [[nodiscard]] std::size_t middle() const { return range.start + (range.size() / 2); }
};

Shard::Shard(fs::path folder, std::size_t number, std::size_t width)
    : folder_(std::move(folder)),
      number_(number),
      text_file_(existing(path_of("tokenized"))),
      table_file_(existing(path_of("table"))),
      offsets_(existing(path_of("offset"))),
      text_(text_file_.bytes()),
      table_(table_file_.bytes()),
      pointer_bytes_(pointer_bytes(text_.size())),
      pointer_mask_(UINT64_MAX >> (64 - (8 * pointer_bytes_))),
      width_(width != 0 || table_.empty() ? width : text_.size() * pointer_bytes_ / table_.size()) {
  if (text_.empty()) fail("tokenized", "it is empty");
  if ((width_ != 1 && width_ != 2 && width_ != 4) || text_.size() % width_ != 0 ||
      table_.size() != tokens() * pointer_bytes_) {
    fail("table", fmt::format("its size does not match that of {}", shard_file("tokenized", number)));
  }
  if (documents() == 0 || documents() > tokens() || offsets_.bytes().size() % sizeof(std::uint64_t) != 0) {
    fail("offset", "it is no whole list of documents");
  }
  // A search touches a page here and a page there: reading ahead would only crowd the cache.
  text_file_.expect_random_reads();
  table_file_.expect_random_reads();
  if (!fs::exists(path_of("metadata"))) return;
  metadata_.emplace(path_of("metadata"));
  if (metadata_offsets_.emplace(existing(path_of("metaoff"))).bytes().size() != offsets_.bytes().size()) {
    fail("metaoff", fmt::format("its size does not match that of {}", shard_file("offset", number)));
  }
}

fs::path Shard::path_of(std::string_view kind) const { return folder_ / shard_file(kind, number_); }

void Shard::fail(std::string_view kind, std::string_view fault) const { fail_damaged(path_of(kind), fault); }

/// Separators are the greatest token, so the table ends with one for each document.
void Shard::check_ends() const {
  const auto is_separator = [&](std::size_t at) {
    return text_.substr(at, width_).find_first_not_of('\xFF') == std::string_view::npos;
  };
  if (!is_separator(0)) fail("tokenized", "it does not start with a separator");
  if (!is_separator(pointer(tokens() - 1)))
    fail("table", fmt::format("it is not the table of {}", shard_file("tokenized", number_)));
}

void Shard::probe(Search& search) const {
  const std::string_view suffix = text_.substr(search.last.pointer);
  const std::uint64_t key = search.last.key = key_of(suffix);
  if (key < search.below.key || key > search.above.key || search.last.pointer == search.below.pointer ||
      search.last.pointer == search.above.pointer) {
    fail("table", fmt::format("it does not put {} in order", shard_file("tokenized", number_)));
  }
  const std::size_t size = search.needle.size();
  const std::uint64_t start = size < sizeof key ? key & ~(UINT64_MAX >> (8 * size)) : key;
  bool is_below = start < search.needle_key;
  if (start == search.needle_key) {
    const int order = suffix.substr(0, size).compare(search.needle);
    search.has_match = order == 0 && search.goal == Search::Goal::any_match;
    if (search.has_match) return;
    is_below = order < 0 || (order == 0 && search.goal == Search::Goal::past_matches);
  }
  const std::size_t middle = search.middle();
  (is_below ? search.range.start : search.range.end) = middle + (is_below ? 1 : 0);
  (is_below ? search.below : search.above) = search.last;
}

void Shard::advance(std::span<Search> searches) const {
  constexpr std::size_t lanes = 32;
  const auto is_done = [](const Search* search) { return search->has_match || search->range.empty(); };
  std::vector<Search*> active;
  active.reserve(lanes);
  for (auto waiting = searches.begin(); waiting != searches.end() || !active.empty();) {
    for (; waiting != searches.end() && active.size() < lanes; ++waiting) {
      if (!is_done(&*waiting)) active.push_back(&*waiting);
    }
    for (const Search* search : active) __builtin_prefetch(&table_[search->middle() * pointer_bytes_]);
    for (Search* search : active) __builtin_prefetch(&text_[search->last.pointer = pointer(search->middle())]);
    for (Search* search : active) probe(*search);
    std::erase_if(active, is_done);
  }
}

std::vector<Range> Shard::find(std::span<const std::string_view> needles) const {
  check_ends();
  std::vector<Search> searches;
  searches.reserve(needles.size());
  for (const std::string_view needle : needles) searches.push_back({needle, key_of(needle), {0, tokens()}});
  advance(searches);
  // From a match, one search goes down to the first and another up past the last.
  std::vector<Search> edges;
  edges.reserve(2 * searches.size());
  for (const Search& found : searches) {
    if (!found.has_match) continue;
    edges.push_back({found.needle,
                     found.needle_key,
                     {found.range.start, found.middle()},
                     Search::Goal::first_match,
                     false,
                     found.below,
                     found.last});
    edges.push_back({found.needle,
                     found.needle_key,
                     {found.middle() + 1, found.range.end},
                     Search::Goal::past_matches,
                     false,
                     found.last,
                     found.above});
  }
  advance(edges);
  std::vector<Range> ranges;
  ranges.reserve(searches.size());
  std::size_t edge = 0;
  for (const Search& found : searches) {
    ranges.push_back(found.has_match ? Range{edges[edge].range.start, edges[edge + 1].range.start} : found.range);
    if (found.has_match) edge += 2;
  }
  return ranges;
}

std::size_t Shard::rarest_byte(std::string_view needle) const {
  std::call_once(sampled_, [&] {
    constexpr std::size_t slices = 16;
    for (std::size_t slice = 0; slice < slices; ++slice) {
      for (const char byte : text_.substr(text_.size() / slices * slice, 2048))
        ++byte_counts_.at(static_cast<unsigned char>(byte));
    }
  });
  const auto count_of = [&](char byte) { return byte_counts_.at(static_cast<unsigned char>(byte)); };
  return static_cast<std::size_t>(std::ranges::min_element(needle, {}, count_of) - needle.begin());
}

Shard::Document Shard::document_at(std::size_t pointer) const {
  std::size_t number = 0;
  for (std::size_t past = documents(); past - number > 1;) {
    const std::size_t middle = number + ((past - number) / 2);
    (number_at(offsets_, middle) <= pointer ? number : past) = middle;
  }
  const auto span_in = [&](const system::MappedFile& offsets, std::size_t size, std::string_view kind) {
    const Span span{number_at(offsets, number), number + 1 < documents() ? number_at(offsets, number + 1) : size};
    if (span.start > span.end || span.end > size) fail(kind, "it points outside its file");
    return span;
  };
  const Span span = span_in(offsets_, text_.size(), "offset");
  if (span.start > pointer || pointer >= span.end || span.start % width_ != 0 || span.end % width_ != 0 ||
      text_[span.start] != '\xFF') {
    fail("offset", "it does not point at a document");
  }
  Document document{number, {span.start + width_, span.end}, {}};
  if (metadata_ && metadata_offsets_) {
    document.metadata = span_in(*metadata_offsets_, metadata_->bytes().size(), "metaoff").of(metadata_->bytes());
  }
  return document;
}

}  // namespace evigate::corpus
