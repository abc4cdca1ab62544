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

inline void write_canonical(const nlohmann::json& value, std::string& out, int depth) {
  if (depth > 128) throw std::domain_error("it is nested more than 128 deep");
  std::string_view separator;
  if (value.is_object()) {
    std::vector<nlohmann::json::const_iterator> members;
    for (auto member = value.begin(); member != value.end(); ++member) members.push_back(member);
    std::ranges::sort(members, [](const auto& a, const auto& b) { return utf16_less(a.key(), b.key()); });
    out += '{';
    for (const auto& member : members) {
      out.append(std::exchange(separator, ",")).append(nlohmann::json(member.key()).dump()).push_back(':');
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
  } else {
    out += value.is_number() ? canonical_number(value.get<double>()) : value.dump();
  }
}

}  // namespace detail

/// Refuses NaN, infinity and text that is not UTF-8.
inline Result<std::string> canonical_json(const nlohmann::json& value) try {
  std::string out;
  detail::write_canonical(value, out, 0);
  return out;
} catch (const std::exception& error) {
  return Error{ErrorCode::bad_input, fmt::format("no canonical form: {}", error.what())};
}

}  // namespace evigate
