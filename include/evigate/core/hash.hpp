#pragma once

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace evigate {

/// For C libraries, which take bytes as unsigned.
inline const unsigned char* raw(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
inline unsigned char* raw_buffer(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

inline std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex(2 * bytes.size(), '0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    hex[2 * i] = digits[static_cast<unsigned char>(bytes[i]) >> 4U];
    hex[(2 * i) + 1] = digits[static_cast<unsigned char>(bytes[i]) & 15U];
  }
  return hex;
}

inline std::string to_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(static_cast<std::size_t>(EVP_EncodeBlock(raw_buffer(text), raw(bytes), static_cast<int>(bytes.size()))));
  return text;
}

/// Only the one padded spelling is taken, in the standard or the URL-safe alphabet.
inline std::optional<std::string> from_base64(std::string_view written) {
  std::string text(written);
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(raw_buffer(bytes), raw(text), static_cast<int>(text.size()));
  const std::size_t padding = text.size() - (text.find_last_not_of('=') + 1);
  if (std::cmp_greater(padding, size)) return std::nullopt;
  bytes.resize(static_cast<std::size_t>(size) - padding);
  return to_base64(bytes) == text ? std::optional(bytes) : std::nullopt;
}

inline std::string big_endian(std::uint64_t number) {
  std::string bytes;
  for (unsigned shift = 64; shift > 0; shift -= 8) bytes += static_cast<char>((number >> (shift - 8)) & 0xFFU);
  return bytes;
}

/// An incremental hash; SHA-256 unless told otherwise.
class Digest {
 public:
  explicit Digest(const EVP_MD* algorithm = sha256()) {
    if (!context_ || EVP_DigestInit_ex(context_.get(), algorithm, nullptr) != 1) throw std::bad_alloc();
  }

  Digest& add(std::string_view bytes) {
    EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
    return *this;
  }

  /// After its length as eight big-endian bytes, which keeps neighbouring fields apart.
  Digest& add_field(std::string_view field) { return add(big_endian(field.size())).add(field); }

  /// Ends the hash.
  std::string bytes() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    EVP_DigestFinal_ex(context_.get(), digest.data(), &size);
    return {digest.begin(), digest.begin() + size};
  }

  std::string hex() { return to_hex(bytes()); }

 private:
  /// `EVP_sha256()` is looked up again on every use, which costs more than a short hash.
  static const EVP_MD* sha256() {
    static const EVP_MD* const fetched = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    return fetched;
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), &EVP_MD_CTX_free};
};

inline std::string sha256_hex(std::string_view bytes) { return Digest().add(bytes).hex(); }

}  // namespace evigate
