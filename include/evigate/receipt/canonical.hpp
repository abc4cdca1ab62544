#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/result.hpp"

// RFC 8785, the JSON Canonicalization Scheme.
namespace evigate {
namespace detail {

/// The shortest digits that read back the same, laid out as ECMAScript does.
inline std::string canonical_number(double value) {
  if (!std::isfinite(value)) throw std::domain_error("JSON has no NaN or infinity");
  if (value == 0) return "0";
  std::array<char, 32> buffer{};
  const auto written = std::to_chars(buffer.begin(), buffer.end(), std::abs(value), std::chars_format::scientific);
  const std::string scientific(buffer.begin(), written.ptr);
  const std::size_t e = scientific.find('e');
  std::string digits = scientific.substr(0, e);
  std::erase(digits, '.');
  const int point = std::stoi(scientific.substr(e + 1)) + 1;
  const auto count = static_cast<int>(digits.size());
  if (point > 21 || point <= -6) {
    digits = fmt::format("{}e{:+}", scientific.substr(0, e), point - 1);
  } else if (point >= count) {
    digits.append(static_cast<std::size_t>(point - count), '0');
  } else if (point > 0) {
    digits.insert(static_cast<std::size_t>(point), ".");
  } else {
    digits.insert(0, "0." + std::string(static_cast<std::size_t>(-point), '0'));
  }
  return (value < 0 ? "-" : "") + digits;
}

/// UTF-8 sorts as UTF-16 does, except that characters past U+FFFF come before U+E000 to U+FFFF.
inline bool utf16_less(std::string_view a, std::string_view b) {
  const auto rank = [](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte == 0xEE || byte == 0xEF ? byte + 0x10 : byte;
  };
  return std::ranges::lexicographical_compare(a, b, {}, rank, rank);
}

inline void write_string(const std::string& text, std::string& out) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(text, is_plain)) return void(out += nlohmann::json(text).dump());
  out.append(1, '"').append(text).push_back('"');
}

inline void write_canonical(const nlohmann::json& value, std::string& out, int depth) {
  if (depth > 128) throw std::domain_error("it is nested more than 128 deep");
  std::string_view separator;
  if (value.is_object()) {
    std::vector<nlohmann::json::const_iterator> members;
    members.reserve(value.size());
    for (auto member = value.begin(); member != value.end(); ++member) members.push_back(member);
    std::ranges::sort(members, [](const auto& a, const auto& b) { return utf16_less(a.key(), b.key()); });
    out += '{';
    for (const auto& member : members) {
      out += std::exchange(separator, ",");
      write_string(member.key(), out);
      out += ':';
      write_canonical(*member, out, depth + 1);
    }
    out += '}';
  } else if (value.is_array()) {
    out += '[';
    for (const nlohmann::json& element : value) {
      out += std::exchange(separator, ",");
      write_canonical(element, out, depth + 1);
    }
    out += ']';
  } else if (value.is_string()) {
    write_string(value.get_ref<const std::string&>(), out);
  } else if (value.is_null()) {
    out += "null";
  } else {
    out += value.is_number() ? canonical_number(value.get<double>()) : value.dump();
  }
}

inline std::size_t member_count(const nlohmann::json& value) {
  std::size_t count = value.is_object() ? value.size() : 0;
  if (value.is_structured()) {
    for (const nlohmann::json& child : value) count += member_count(child);
  }
  return count;
}

}  // namespace detail

/// Whether JSON text has lists and objects more than `most` deep, which would overflow a reader's stack.
inline bool nests_deeper(std::string_view text, std::size_t most) {
  std::size_t depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size() && depth <= most; ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') is_quoted = !is_quoted;
    if (!is_quoted && (c == '[' || c == '{')) ++depth;
    if (!is_quoted && (c == ']' || c == '}')) --depth;
  }
  return depth > most;
}

/// Refuses a key that is given twice, which two readers could take differently.
inline Result<nlohmann::json> parse_strict_json(std::string_view text) {
  auto json = nlohmann::json::parse(nests_deeper(text, 128) ? "" : text, nullptr, false);
  if (json.is_discarded()) return Error{ErrorCode::bad_input, "it is not JSON, or is nested more than 128 deep"};
  std::size_t colons = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    is_quoted = is_quoted != (text[at] == '"');
    colons += !is_quoted && text[at] == ':' ? 1 : 0;
  }
  if (colons != detail::member_count(json)) return Error{ErrorCode::bad_input, "it gives a key twice"};
  return json;
}

/// Refuses NaN, infinity and text that is not UTF-8.
inline Result<std::string> canonical_json(const nlohmann::json& value) try {
  std::string out;
  detail::write_canonical(value, out, 0);
  return out;
} catch (const std::exception& error) {
  return Error{ErrorCode::bad_input, fmt::format("no canonical form: {}", error.what())};
}

}  // namespace evigate
