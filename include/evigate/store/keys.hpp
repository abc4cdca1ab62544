#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "evigate/core/result.hpp"
#include "evigate/receipt/keyed_hash.hpp"

// Ed25519 keys, and the user's own. Link `evigate::store`.
namespace evigate {

class PublicKey {
 public:
  /// From PEM: a public key, or the public half of a private one.
  static Result<PublicKey> from_pem(std::string_view pem);
  static Result<PublicKey> load(const std::filesystem::path& file);

  [[nodiscard]] bool verifies(std::string_view message, std::string_view signature) const;
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] std::string id() const { return sha256_hex(bytes_).substr(0, 16); }
  [[nodiscard]] std::string pem() const;

 private:
  friend class SigningKey;
  explicit PublicKey(std::string bytes) : bytes_(std::move(bytes)) {}
  std::string bytes_;
};

class SigningKey {
 public:
  /// PKCS #8, as `openssl genpkey -algorithm ed25519` writes it.
  static Result<SigningKey> from_pem(std::string_view pem);
  static SigningKey derived_from(const HmacKey& key);

  [[nodiscard]] std::string sign(std::string_view message) const;
  [[nodiscard]] PublicKey public_key() const { return PublicKey(pair_.substr(32)); }

 private:
  explicit SigningKey(std::string_view seed);
  std::string pair_;  ///< The seed, then the public key.
};

/// Whether a key that the user does not have yet is made, in `evigate/` under their configuration folder.
enum class IfAbsent : bool { fail, create };

/// The text of `EVIGATE_HMAC_KEY`, or else of `hmac.key`.
Result<HmacKey> users_hmac_key(IfAbsent absent = IfAbsent::create);

/// The PEM in `EVIGATE_SIGNING_KEY`; or one derived from `EVIGATE_HMAC_KEY`, so that CI needs only one
/// secret; or else `signing.key`.
Result<SigningKey> users_signing_key(IfAbsent absent = IfAbsent::create);

}  // namespace evigate
