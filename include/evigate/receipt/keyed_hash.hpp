#pragma once

#include <openssl/hmac.h>

#include <array>
#include <cstddef>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "evigate/core/hash.hpp"
#include "evigate/core/result.hpp"

namespace evigate {

/// The secret under which receipts hash what could otherwise be guessed.
class HmacKey {
 public:
  static constexpr std::size_t least_bytes = 32;

  static Result<HmacKey> from_bytes(std::string bytes) {
    if (bytes.size() < least_bytes) {
      return Error{ErrorCode::bad_input, "the HMAC key is shorter than 32 bytes", "",
                   "make one with `openssl rand -hex 32`"};
    }
    return HmacKey(std::move(bytes));
  }

  /// Names the key without revealing it. Hashes under different ids cannot be compared.
  [[nodiscard]] std::string id() const { return digest("key_id", "").substr(0, 16); }

  /// The label keeps equal values in different fields from matching.
  [[nodiscard]] std::string hash(std::string_view label, std::string_view value) const {
    return "hmac-sha256:" + digest(label, value);
  }

 private:
  explicit HmacKey(std::string bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] std::string digest(std::string_view label, std::string_view value) const {
    const std::string message = length_prefix(label).append(label).append(length_prefix(value)).append(value);
    std::array<unsigned char, 32> mac{};
    if (HMAC(EVP_sha256(), bytes_.data(), static_cast<int>(bytes_.size()),
             reinterpret_cast<const unsigned char*>(message.data()), message.size(), mac.data(), nullptr) == nullptr) {
      throw std::bad_alloc();
    }
    return to_hex(mac);
  }

  std::string bytes_;
};

}  // namespace evigate
