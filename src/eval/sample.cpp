#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <random>

#include "evigate/eval/calibrate.hpp"

namespace evigate {
namespace {

/// A leading apostrophe keeps a spreadsheet from running the text as a formula. Our reader takes it off again.
std::string cell(std::string_view text) {
  std::string quoted = !text.empty() && contains(std::string_view("=+-@\t\r"), text[0]) ? "\"'" : "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::vector<Draw> draw_sample(std::span<const Rated> rows, std::size_t count, std::uint64_t seed) {
  std::map<std::tuple<bool, int, std::string>, std::vector<std::size_t>> strata;
  // A stratum that got no draw would stand for nothing, so a small sample has fewer.
  for (int detail = 2; detail >= 0 && (strata.empty() || strata.size() > count); --detail) {
    strata.clear();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Rated& row = rows[i];
      strata[{row.is_flagged, detail > 0 ? static_cast<int>(row.risk.value_or(0) * 3.999) : 0,
              detail > 1 && !row.slices.empty() ? row.slices[0] : ""}]
          .push_back(i);
    }
  }
  std::vector<std::size_t> taken(strata.size());
  for (std::size_t left = std::min(count, rows.size()); left > 0;) {
    auto each = taken.begin();
    for (const auto& [name, members] : strata) {
      const std::size_t more = left > 0 && *each < members.size() ? 1 : 0;
      *each++ += more;
      left -= more;
    }
  }
  std::mt19937_64 random(seed);
  std::vector<Draw> sample;
  auto each = taken.begin();
  for (auto& [name, members] : strata) {
    std::ranges::shuffle(members, random);
    for (const std::size_t row : std::span(members).first(*each)) sample.push_back({row, share(members.size(), *each)});
    ++each;
  }
  std::ranges::shuffle(sample, random);
  return sample;
}

std::string_view sample_header() {
  return "\xEF\xBB\xBFid,question,contexts,answer,human_verdict,slice,sample_weight\r\n";
}

std::string sample_row(const Case& subject, double weight, const std::vector<std::string>& slices) {
  nlohmann::ordered_json passages = nlohmann::ordered_json::array();
  for (const Passage& passage : subject.contexts) {
    auto& entry = passages.emplace_back(passage.text);
    if (!passage.id.empty() || !passage.source.empty())
      entry = {{"id", passage.id}, {"source", passage.source}, {"text", passage.text}};
  }
  return fmt::format("{},{},{},{},,{},{:.6g}\r\n", cell(subject.id), cell(subject.question),
                     cell(passages.dump(1, ' ', false, nlohmann::json::error_handler_t::replace)), cell(subject.answer),
                     cell(slices.empty() ? "" : slices[0].substr(slices[0].find('=') + 1)), weight);
}

}  // namespace evigate
