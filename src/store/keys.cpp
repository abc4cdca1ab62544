#include "evigate/store/keys.hpp"

#include <fmt/core.h>
#include <openssl/pem.h>
#include <sodium.h>

#include <functional>
#include <memory>

#include "evigate/core/environment.hpp"
#include "evigate/core/span.hpp"
#include "store/random.hpp"
#include "system/failure.hpp"
#include "system/files.hpp"

namespace evigate {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t key_bytes = 32;

/// The raw public or private key, or "" if the text holds no Ed25519 key of that kind.
std::string read_pem(std::string_view pem, bool is_private) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(
      BIO_new_mem_buf(pem.data(), static_cast<int>(std::min<std::size_t>(pem.size(), 65536))), &BIO_free);
  pem_password_cb* no_password = [](char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) { return -1; };
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      (is_private ? PEM_read_bio_PrivateKey : PEM_read_bio_PUBKEY)(input.get(), nullptr, no_password, nullptr),
      &EVP_PKEY_free);
  std::string bytes(key_bytes, '\0');
  std::size_t size = bytes.size();
  const bool is_read = key && EVP_PKEY_get_id(key.get()) == EVP_PKEY_ED25519 &&
                       (is_private ? EVP_PKEY_get_raw_private_key : EVP_PKEY_get_raw_public_key)(
                           key.get(), raw_buffer(bytes), &size) == 1;
  return is_read ? bytes : "";
}

/// RFC 8410 fixes all of such a key's encoding but the key itself.
std::string pem_of(std::string_view label, std::string_view prefix_in_base64, std::string_view key) {
  return fmt::format("-----BEGIN {0}-----\n{1}\n-----END {0}-----\n", label,
                     to_base64(from_base64(prefix_in_base64).value_or("").append(key)));
}

template <class Key>
Key at(std::string place, Result<Key> key) {
  if (!key) throw Failure({key.error().code, key.error().message, std::move(place), key.error().remedy});
  return *std::move(key);
}

template <class Key>
Result<Key> users_key(const char* variable, const char* name, IfAbsent absent, Result<Key> (*read)(std::string_view),
                      const std::function<std::string()>& make) try {
  if (const auto given = environment(variable)) return at(variable, read(trimmed(*given)));
  const fs::path path = user_folder("XDG_CONFIG_HOME", ".config") / "evigate" / name;
  if (!fs::exists(path)) {
    if (absent == IfAbsent::fail)
      return Error{ErrorCode::bad_input, "you have no such key", path.string(), fmt::format("set {}", variable)};
    const system::FileLock lock(path.parent_path() / ".lock");
    if (!fs::exists(path)) system::write_file(path, make(), system::private_mode);
  }
  return at(path.string(), read(trimmed(system::MappedFile(path).bytes())));
} catch (const Failure& failure) {
  return failure.error;
} catch (const std::system_error& error) {
  return Error{ErrorCode::dependency, fmt::format("cannot keep the key: {}", error.what()), "",
               fmt::format("set {}", variable)};
}

}  // namespace

Result<PublicKey> PublicKey::from_pem(std::string_view pem) {
  if (std::string bytes = read_pem(pem, false); !bytes.empty() && sodium_init() >= 0)
    return PublicKey(std::move(bytes));
  if (const auto secret = SigningKey::from_pem(pem)) return secret->public_key();
  return Error{ErrorCode::bad_input, "it is no Ed25519 public key in PEM", "", "get one from `evigate receipt key`"};
}

Result<PublicKey> PublicKey::load(const fs::path& file) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored))
    return Error{ErrorCode::bad_input, "there is no such file", file.string()};
  return guarded([&] { return at(file.string(), from_pem(system::MappedFile(file).bytes())); });
}

bool PublicKey::verifies(std::string_view message, std::string_view signature) const {
  return signature.size() == crypto_sign_BYTES &&
         crypto_sign_verify_detached(raw(signature), raw(message), message.size(), raw(bytes_)) == 0;
}

std::string PublicKey::pem() const { return pem_of("PUBLIC KEY", "MCowBQYDK2VwAyEA", bytes_); }

SigningKey::SigningKey(std::string_view seed) : pair_(crypto_sign_SECRETKEYBYTES, '\0') {
  std::string public_half(key_bytes, '\0');
  if (sodium_init() < 0) throw std::runtime_error("libsodium could not start");
  crypto_sign_seed_keypair(raw_buffer(public_half), raw_buffer(pair_), raw(seed));
}

Result<SigningKey> SigningKey::from_pem(std::string_view pem) {
  if (const std::string seed = read_pem(pem, true); !seed.empty()) return SigningKey(seed);
  return Error{ErrorCode::bad_input, "it is no unencrypted Ed25519 private key in PEM", "",
               "make one with `openssl genpkey -algorithm ed25519`"};
}

SigningKey SigningKey::derived_from(const HmacKey& key) { return SigningKey(key.mac("signing_key", "")); }

std::string SigningKey::sign(std::string_view message) const {
  std::string signature(crypto_sign_BYTES, '\0');
  crypto_sign_detached(raw_buffer(signature), nullptr, raw(message), message.size(), raw(pair_));
  return signature;
}

Result<HmacKey> users_hmac_key(IfAbsent absent) {
  return users_key("EVIGATE_HMAC_KEY", "hmac.key", absent, &HmacKey::from_bytes,
                   [] { return to_hex(store::random_bytes(key_bytes)) + "\n"; });
}

Result<SigningKey> users_signing_key(IfAbsent absent) {
  if (!environment("EVIGATE_SIGNING_KEY") && environment("EVIGATE_HMAC_KEY")) {
    const auto key = users_hmac_key();
    return key ? Result<SigningKey>(SigningKey::derived_from(*key)) : key.error();
  }
  return users_key("EVIGATE_SIGNING_KEY", "signing.key", absent, &SigningKey::from_pem,
                   [] { return pem_of("PRIVATE KEY", "MC4CAQAwBQYDK2VwBCIEIA==", store::random_bytes(key_bytes)); });
}

}  // namespace evigate
