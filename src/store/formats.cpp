#include "store/formats.hpp"

#include <fmt/core.h>

#include <charconv>

#include "evigate/receipt/canonical.hpp"

namespace evigate::store {
namespace {

using Json = nlohmann::json;

constexpr std::string_view payload_type = "application/vnd.in-toto+json";

/// Already canonical, since its keys stand in order.
std::string statement_of(std::string_view receipt) {
  return fmt::format(
      R"({{"_type":"https://in-toto.io/Statement/v1","predicate":{},"predicateType":"urn:evigate:receipt","subject":[{{"digest":{{"sha256":"{}"}},"name":"receipt.json"}}]}})",
      receipt, sha256_hex(receipt));
}

std::string body_of(const Checkpoint& checkpoint) {
  return fmt::format("{}\n{}\n{}\n", checkpoint.origin, checkpoint.size, to_base64(checkpoint.root));
}

std::string key_hint(const std::string& origin, const PublicKey& key) {
  return Digest().add(origin).add("\n\1").add(key.bytes()).bytes().substr(0, 4);
}

}  // namespace

std::string pae(std::string_view type, std::string_view payload) {
  return fmt::format("DSSEv1 {} {} {} {}", type.size(), type, payload.size(), payload);
}

std::string signed_bytes(std::string_view receipt) { return pae(payload_type, statement_of(receipt)); }

Json envelope_of(std::string_view receipt, std::string_view signature, const std::string& key_id) {
  return {{"payloadType", payload_type},
          {"payload", to_base64(statement_of(receipt))},
          {"signatures", {{{"keyid", key_id}, {"sig", to_base64(signature)}}}}};
}

std::optional<Unwrapped> unwrap(const Json& envelope) try {
  const std::string payload = from_base64(envelope.at("payload").get<std::string>()).value_or("");
  const auto statement = parse_strict_json(payload);
  const auto receipt = statement ? canonical_json(statement->at("predicate")) : statement.error();
  if (!receipt || statement_of(*receipt) != payload || envelope.at("payloadType") != payload_type) return std::nullopt;
  Unwrapped unwrapped{*receipt, {}};
  for (const Json& signature : envelope.at("signatures"))
    unwrapped.signatures.push_back(from_base64(signature.at("sig").get<std::string>()).value_or(""));
  return unwrapped;
} catch (const Json::exception&) {
  return std::nullopt;
}

std::string commitment_of(std::string_view salt, std::string_view id) {
  return Digest().add_field(salt).add(id).bytes();
}

merkle::Hash leaf_of(std::int64_t logged_at, std::string_view commitment) {
  return merkle::leaf_hash(big_endian(static_cast<std::uint64_t>(logged_at)).append(commitment));
}

std::string Checkpoint::signed_by(const SigningKey& key) const {
  const std::string body = body_of(*this);
  return fmt::format("{}\n— {} {}\n", body, origin, to_base64(key_hint(origin, key.public_key()) + key.sign(body)));
}

std::optional<Checkpoint> Checkpoint::parse(std::string_view note) {
  std::string_view rest = note;
  const auto line = [&] {
    const std::string_view taken = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
    return taken;
  };
  Checkpoint checkpoint{.origin = std::string(line()), .root = {}};
  const std::string_view size = line();
  std::from_chars(size.begin(), size.end(), checkpoint.size);
  checkpoint.root = from_base64(line()).value_or("");
  const bool is_sound = checkpoint.root.size() == 32 && checkpoint.size < (std::uint64_t{1} << 62U) &&
                        note.starts_with(body_of(checkpoint) + "\n");
  return is_sound ? std::optional(checkpoint) : std::nullopt;
}

std::optional<Checkpoint> Checkpoint::open(std::string_view note, const PublicKey& key) {
  auto checkpoint = parse(note);
  if (!checkpoint) return std::nullopt;
  const std::string opening = fmt::format("\n— {} ", checkpoint->origin);
  const std::size_t line = note.find(opening);
  if (line == std::string_view::npos) return std::nullopt;
  const std::string_view rest = note.substr(line + opening.size());
  const std::string signature = from_base64(rest.substr(0, rest.find('\n'))).value_or("");
  const bool is_signed = signature.starts_with(key_hint(checkpoint->origin, key)) &&
                         key.verifies(body_of(*checkpoint), signature.substr(4));
  return is_signed ? checkpoint : std::nullopt;
}

}  // namespace evigate::store
