#include "evigate/store/receipts.hpp"

#include <fmt/core.h>
#include <openssl/rand.h>

#include <array>
#include <system_error>
#include <utility>

#include "evigate/core/environment.hpp"
#include "evigate/core/span.hpp"
#include "system/files.hpp"

namespace evigate {
namespace {

namespace fs = std::filesystem;

Error disk_error(std::string_view doing, const std::system_error& error, std::string remedy) {
  return {ErrorCode::dependency, fmt::format("cannot {}: {}", doing, error.what()), "", std::move(remedy)};
}

class ReceiptFolder final : public ReceiptSink {
 public:
  explicit ReceiptFolder(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] Identity identity() const override { return {.name = "folder", .revision = "1"}; }

  [[nodiscard]] Status store(std::string_view receipt_id, std::string_view receipt) const override try {
    const std::string_view digest = receipt_id.substr(receipt_id.find(':') + 1);
    system::write_file(folder_ / fmt::format("{}.json", digest), receipt, system::private_mode);
    return Done{};
  } catch (const std::system_error& error) {
    return disk_error("store the receipt", error, "free some space, or give --receipts another folder");
  }

 private:
  fs::path folder_;
};

}  // namespace

Result<std::shared_ptr<const ReceiptSink>> open_receipt_folder(const fs::path& folder) try {
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  return {std::make_shared<ReceiptFolder>(folder)};
} catch (const std::system_error& error) {
  return disk_error("open the receipt folder", error, "give --receipts a folder that you can write to");
}

Result<HmacKey> users_hmac_key() try {
  const auto from = [](std::string place, std::string_view bytes) {
    const auto key = HmacKey::from_bytes(std::string(trimmed(bytes)));
    return key ? key : Error{key.error().code, key.error().message, std::move(place), key.error().remedy};
  };
  if (const auto given = environment("EVIGATE_HMAC_KEY")) return from("EVIGATE_HMAC_KEY", *given);
  const fs::path path = user_folder("XDG_CONFIG_HOME", ".config") / "evigate" / "hmac.key";
  if (!fs::exists(path)) {
    const system::FileLock lock(path.parent_path() / ".lock");
    std::array<unsigned char, HmacKey::least_bytes> secret{};
    if (RAND_priv_bytes(secret.data(), secret.size()) != 1)
      return Error{ErrorCode::dependency, "no randomness for a new HMAC key"};
    if (!fs::exists(path)) system::write_file(path, to_hex(secret) + "\n", system::private_mode);
  }
  return from(path.string(), system::MappedFile(path).bytes());
} catch (const std::system_error& error) {
  return disk_error("keep the HMAC key", error, "set EVIGATE_HMAC_KEY");
}

}  // namespace evigate
