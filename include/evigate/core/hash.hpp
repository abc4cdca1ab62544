#pragma once

#include <openssl/evp.h>

#include <array>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>

namespace evigate {

inline std::string to_hex(std::span<const unsigned char> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const unsigned byte : bytes) {
    hex += digits[byte >> 4U];
    hex += digits[byte & 15U];
  }
  return hex;
}

/// The length as eight big-endian bytes. Put before a field, it keeps neighbouring fields apart.
inline std::string length_prefix(std::string_view field) {
  std::string prefix;
  for (unsigned shift = 64; shift > 0; shift -= 8) {
    prefix += static_cast<char>((std::uint64_t{field.size()} >> (shift - 8)) & 0xFFU);
  }
  return prefix;
}

/// An incremental hash; SHA-256 unless told otherwise.
class Digest {
 public:
  explicit Digest(const EVP_MD* algorithm = EVP_sha256()) {
    if (!context_ || EVP_DigestInit_ex(context_.get(), algorithm, nullptr) != 1) throw std::bad_alloc();
  }

  Digest& add(std::string_view bytes) {
    EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
    return *this;
  }

  Digest& add_field(std::string_view field) { return add(length_prefix(field)).add(field); }

  /// Ends the hash.
  std::string hex() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    EVP_DigestFinal_ex(context_.get(), digest.data(), &size);
    return to_hex(std::span(digest).first(size));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), &EVP_MD_CTX_free};
};

inline std::string sha256_hex(std::string_view bytes) { return Digest().add(bytes).hex(); }

}  // namespace evigate
