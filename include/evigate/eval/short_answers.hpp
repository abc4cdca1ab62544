#pragma once

#include <algorithm>
#include <cctype>
#include <iterator>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/names.hpp"
#include "evigate/core/span.hpp"

// Exact match and F1, as SQuAD and HotpotQA define them.
namespace evigate {

/// What follows "the answer is", to the end of its line; or else the whole answer.
inline std::string_view short_answer(std::string_view answer) {
  const std::string lower = ascii_lower(answer);
  for (const std::string_view cue : {"the answer is", "정답은", "답은"}) {
    const std::size_t at = lower.find(cue);
    if (at == std::string::npos) continue;
    std::string_view rest = answer.substr(at + cue.size());
    rest = trimmed(rest.substr(std::min(rest.find_first_not_of(": \n"), rest.size())));
    rest = rest.substr(0, std::min(rest.find('\n'), rest.find(" [")));
    return rest.substr(0, std::min(rest.rfind("입니다"), rest.find_last_not_of('.') + 1));
  }
  return trimmed(answer);
}

/// In lower case, without punctuation or articles.
inline std::vector<std::string> answer_words(std::string_view answer) {
  std::string plain = ascii_lower(answer);
  std::erase_if(plain, [](unsigned char c) { return c < 0x80 && std::ispunct(c) != 0; });
  std::istringstream stream(plain);
  std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
  std::erase_if(words, [](const std::string& word) { return word == "a" || word == "an" || word == "the"; });
  return words;
}

struct AnswerScore {
  bool exact_match = false;
  double f1 = 0;
};

/// Against the nearest of the gold answers.
inline AnswerScore score_answer(std::string_view answer, const std::vector<std::string>& gold) {
  AnswerScore best;
  for (const std::string& each : gold) {
    std::vector<std::string> given = answer_words(short_answer(answer));
    std::vector<std::string> wanted = answer_words(each);
    best.exact_match = best.exact_match || given == wanted;
    std::ranges::sort(given);
    std::ranges::sort(wanted);
    std::vector<std::string> shared;
    std::ranges::set_intersection(given, wanted, std::back_inserter(shared));
    if (!shared.empty())
      best.f1 =
          std::max(best.f1, 2 * static_cast<double>(shared.size()) / static_cast<double>(given.size() + wanted.size()));
  }
  return best;
}

}  // namespace evigate
