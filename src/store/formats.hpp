#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/ports/receipt_sink.hpp"
#include "evigate/receipt/merkle.hpp"
#include "evigate/store/keys.hpp"

// The signed formats of docs/receipt-formats.md.
namespace evigate::store {

inline constexpr const char* generation_id = "generation_receipt_id";
inline constexpr const char* expiry_id = "expiry_id";

/// DSSE's pre-authentication encoding.
std::string pae(std::string_view payload_type, std::string_view payload);
/// What is signed for a receipt in canonical form.
std::string signed_bytes(std::string_view receipt);
nlohmann::json envelope_of(std::string_view receipt, std::string_view signature, const std::string& key_id);

struct Unwrapped {
  std::string receipt;  ///< Canonical.
  std::vector<std::string> signatures;
};
/// Nothing unless the envelope holds exactly the statement that we would make of its receipt.
std::optional<Unwrapped> unwrap(const nlohmann::json& envelope);

std::string commitment_of(std::string_view salt, std::string_view id);
merkle::Hash leaf_of(std::int64_t logged_at, std::string_view commitment);

struct Checkpoint {
  std::string origin;
  std::uint64_t size = 0;
  merkle::Hash root;

  /// As a C2SP signed note.
  [[nodiscard]] std::string signed_by(const SigningKey& key) const;
  /// Without checking who signed it.
  static std::optional<Checkpoint> parse(std::string_view note);
  static std::optional<Checkpoint> open(std::string_view note, const PublicKey& key);
};

}  // namespace evigate::store
