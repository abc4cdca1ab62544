#pragma once

#include <openssl/core_names.h>

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include "evigate/core/hash.hpp"
#include "evigate/core/result.hpp"

namespace evigate {

/// The secret under which receipts hash what could otherwise be guessed.
class HmacKey {
 public:
  static constexpr std::size_t least_bytes = 32;

  static Result<HmacKey> from_bytes(std::string_view bytes) {
    if (bytes.size() < least_bytes) {
      return Error{ErrorCode::bad_input, "the HMAC key is shorter than 32 bytes", "",
                   "make one with `openssl rand -hex 32`"};
    }
    return HmacKey(bytes);
  }

  /// Names the key without revealing it. Hashes under different ids cannot be compared.
  [[nodiscard]] const std::string& id() const { return id_; }

  /// The label keeps equal values in different fields from matching.
  [[nodiscard]] std::string hash(std::string_view label, std::string_view value) const {
    return "hmac-sha256:" + to_hex(mac(label, value));
  }

  [[nodiscard]] std::string mac(std::string_view label, std::string_view value) const {
    const std::string message = big_endian(label.size()).append(label).append(big_endian(value.size())).append(value);
    const std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)> context(EVP_MAC_CTX_dup(keyed_.get()),
                                                                            &EVP_MAC_CTX_free);
    std::string out(32, '\0');
    if (!context || EVP_MAC_update(context.get(), raw(message), message.size()) != 1 ||
        EVP_MAC_final(context.get(), raw_buffer(out), nullptr, out.size()) != 1) {
      throw std::bad_alloc();
    }
    return out;
  }

 private:
  explicit HmacKey(std::string_view bytes) {
    const std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> hmac(EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                                 &EVP_MAC_free);
    keyed_.reset(EVP_MAC_CTX_new(hmac.get()), &EVP_MAC_CTX_free);
    std::string digest = "SHA256";
    const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                                OSSL_PARAM_construct_end()};
    if (!keyed_ || EVP_MAC_init(keyed_.get(), raw(bytes), bytes.size(), parameters.data()) != 1) throw std::bad_alloc();
    id_ = to_hex(mac("key_id", "")).substr(0, 16);
  }

  std::shared_ptr<EVP_MAC_CTX> keyed_;  ///< Only ever copied from.
  std::string id_;
};

}  // namespace evigate
