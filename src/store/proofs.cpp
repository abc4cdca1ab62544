#include "store/proofs.hpp"

#include "evigate/receipt/receipt.hpp"
#include "system/failure.hpp"
#include "system/files.hpp"

namespace evigate::store {
namespace {

using Json = nlohmann::json;

constexpr std::uintmax_t max_file_bytes = std::uintmax_t{64} << 20U;

/// The id of the receipt inside, if the key signed it.
std::optional<std::string> signed_id(const Json& envelope, const PublicKey& key) {
  const auto unwrapped = unwrap(envelope);
  if (!unwrapped) return std::nullopt;
  const std::string message = signed_bytes(unwrapped->receipt);
  const Json receipt = Json::parse(unwrapped->receipt);
  const bool is_signed = std::ranges::any_of(
      unwrapped->signatures, [&](const std::string& signature) { return key.verifies(message, signature); });
  return is_signed && is_sealed(receipt, generation_id) ? std::optional<std::string>(receipt[generation_id])
                                                        : std::nullopt;
}

}  // namespace

Json read_json_file(const std::filesystem::path& file) {
  if (!std::filesystem::is_regular_file(file))
    throw Failure({ErrorCode::bad_input, "there is no such file or folder", file.string()});
  const auto json = std::filesystem::file_size(file) > max_file_bytes
                        ? Error{ErrorCode::bad_input, "it is larger than 64 MiB"}
                        : parse_strict_json(system::MappedFile(file).bytes());
  if (!json) throw Failure({ErrorCode::bad_input, json.error().message, file.string()});
  return *json;
}

Json start_proof(const char* type, const std::string& checkpoint, const std::vector<merkle::Hash>& path) {
  Json proof = {{"type", type}, {"format_version", 1}, {"checkpoint", checkpoint}, {"path", Json::array()}};
  for (const merkle::Hash& hash : path) proof["path"].push_back(to_base64(hash));
  return proof;
}

std::optional<std::string> find_fault(const Json& document, const PublicKey& key) try {
  const auto unless = [](bool holds, const char* fault) {
    return holds ? std::nullopt : std::optional<std::string>(fault);
  };
  if (!document.contains("checkpoint"))
    return unless(signed_id(document, key).has_value(), "it is no envelope that this key signed");
  const auto checkpoint = Checkpoint::open(document["checkpoint"].get<std::string>(), key);
  if (!checkpoint) return "its checkpoint was not signed with this key";
  std::vector<merkle::Hash> path;
  for (const Json& hash : document.at("path")) path.push_back(from_base64(hash.get<std::string>()).value_or(""));
  if (document.at("type") == "LogConsistencyProof") {
    const auto earlier = Checkpoint::open(document.at("earlier_checkpoint").get<std::string>(), key);
    return unless(
        earlier && earlier->origin == checkpoint->origin &&
            merkle::verify_consistency(earlier->size, checkpoint->size, path, earlier->root, checkpoint->root),
        "the later checkpoint does not extend the earlier");
  }
  const auto id = signed_id(document.at("envelope"), key);
  if (!id) return "its receipt was changed, or was not signed with this key";
  const merkle::Hash leaf = leaf_of(
      document.at("logged_at"), commitment_of(from_base64(document.at("salt").get<std::string>()).value_or(""), *id));
  return unless(merkle::verify_inclusion(document.at("position"), checkpoint->size, leaf, path, checkpoint->root),
                "its receipt is not at that place in the log");
} catch (const Json::exception&) {
  return "it is no envelope or proof";
}

}  // namespace evigate::store
