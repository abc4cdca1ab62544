#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

namespace evigate::corpus {

inline constexpr std::size_t max_shard_tokens = std::size_t{1} << 31U;
/// The zero bytes that must follow a text that is to be sorted.
inline constexpr std::size_t sort_padding = 8192;
/// What sorting needs for each token, beside the token itself.
inline constexpr std::size_t sort_bytes_per_token = 2;

/// Sorts the suffixes that start at a token by their raw bytes, and gives `take` their token
/// numbers in order, a block at a time. No input makes it quadratic.
///
/// Libraries sort bytes and hold the whole array, which for 16-bit tokens is ten bytes a token, on one
/// core. This is Kärkkäinen's blockwise method ("Fast BWT in small space", 2007).
void sort_suffixes(std::string_view text, std::size_t width, std::size_t threads,
                   const std::function<void(std::span<const std::uint32_t>)>& take);

}  // namespace evigate::corpus
