#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/result.hpp"
#include "evigate/core/time.hpp"
#include "evigate/ports/identity.hpp"

namespace evigate {

inline constexpr std::uint64_t count_all = std::numeric_limits<std::uint64_t>::max();
inline constexpr std::size_t max_window = 1'000'000;

/// An AND of clauses, each an OR of terms. One clause counts its terms' occurrences. Several count
/// the occurrences of the rarest that have each other clause starting within `window` tokens, on
/// either side, in the same document.
struct CountQuery {
  std::vector<std::vector<std::string>> clauses{};  ///< Terms are plain text: " AND " in one is no operator.
  std::size_t window = 100;
  std::uint64_t enough = count_all;  ///< Counting stops here.
  bool whole_words = false;          ///< "Ann" is not found in "Annual". A Korean particle may follow.
};

/// Infini-gram's syntax, which splits on " AND " and then " OR ", and has no escape.
inline std::vector<std::vector<std::string>> parse_clauses(std::string_view query) {
  const auto split = [](std::string_view text, std::string_view word, const auto& take) {
    for (std::size_t at = 0; (at = text.find(word)) != std::string_view::npos; text.remove_prefix(at + word.size())) {
      take(text.substr(0, at));
    }
    take(text);
  };
  std::vector<std::vector<std::string>> clauses;
  split(query, " AND ", [&](std::string_view clause) {
    clauses.emplace_back();
    split(clause, " OR ", [&](std::string_view term) { clauses.back().emplace_back(term); });
  });
  return clauses;
}

struct Count {
  std::uint64_t value = 0;
  bool approx = false;
};

struct CorpusSize {
  std::uint64_t tokens = 0;
  bool tokens_are_bytes = false;
};

class CorpusCounter : public Port {
 public:
  [[nodiscard]] virtual Result<CorpusSize> size(Deadline deadline) const = 0;

  /// One count for each query, in order. An error means unknown, never zero.
  [[nodiscard]] virtual std::vector<Result<Count>> count(std::span<const CountQuery> queries,
                                                         Deadline deadline) const = 0;
};

}  // namespace evigate
