#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "evigate/core/case.hpp"
#include "evigate/core/case_result.hpp"

// Results for programs and for people. Link `evigate::io`.
namespace evigate {

enum class View : std::uint8_t {
  operator_view,
  /// Cannot tell a denied passage from an absent one: see docs/authorization.md.
  end_user,
};
constexpr auto names_of(View /*unused*/) { return std::to_array<std::string_view>({"operator", "end-user"}); }

/// One line of JSON, with offsets in Unicode code points.
std::string to_json(const CaseResult& result, const Case& subject, View view = View::operator_view);

struct TextStyle {
  bool colour = false;
  std::size_t width = 100;
};

/// The verdict, and for each finding the words at fault with their evidence under them.
std::string to_text(const CaseResult& result, const Case& subject, View view = View::operator_view,
                    TextStyle style = {});

/// Text as a JSON string, in quotes.
std::string json_string(std::string_view words);

/// "1 case", "2 cases".
std::string counted(std::uint64_t count, std::string_view noun);

/// Text with control characters made harmless, for a terminal.
std::string printable(std::string_view words);

}  // namespace evigate
