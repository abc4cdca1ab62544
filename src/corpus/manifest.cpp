#include "corpus/manifest.hpp"

#include <fmt/core.h>

#include <bit>
#include <fstream>
#include <nlohmann/json.hpp>

#include "system/failure.hpp"
#include "system/files.hpp"

namespace evigate::corpus {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr const char* manifest_file = "manifest.json";

Manifest parse(const fs::path& path) try {
  const Json json = Json::parse(std::ifstream(path));
  if (json.at("evigate_index") != format_version) fail_damaged(path, "its format is not version 1");
  Manifest manifest{json.at("token_bytes"), json.at("shards")};
  for (const auto& [name, file] : json.at("files").items()) {
    if (fs::path(name).has_parent_path()) fail_damaged(path, "it lists a file in another folder");
    manifest.files[name] = {file.at("bytes"), file.at("sha256")};
  }
  const bool has_tokenizer = manifest.files.contains(std::string(tokenizer_file));
  const bool is_sound =
      has_tokenizer ? manifest.token_bytes == 2 || manifest.token_bytes == 4 : manifest.token_bytes == 1;
  if (!is_sound || manifest.shards == 0 || manifest.files.size() / 5 != manifest.shards) {
    fail_damaged(path, "its fields do not fit together");
  }
  return manifest;
} catch (const Json::exception& error) {
  fail_damaged(path, error.what());
}

}  // namespace

std::optional<Manifest> Manifest::read(const fs::path& folder) {
  if (!fs::exists(folder / manifest_file)) return std::nullopt;
  Manifest manifest = parse(folder / manifest_file);
  for (const auto& [name, file] : manifest.files) {
    if (!fs::is_regular_file(folder / name)) fail_damaged(folder / name, "it is missing");
    if (const std::uint64_t bytes = fs::file_size(folder / name); bytes != file.bytes) {
      fail_damaged(folder / name, fmt::format("it has {} bytes, and was built with {}", bytes, file.bytes));
    }
  }
  return manifest;
}

std::string Manifest::text() const {
  Json json = {{"evigate_index", format_version}, {"token_bytes", token_bytes}, {"shards", shards}};
  for (const auto& [name, file] : files) json["files"][name] = {{"bytes", file.bytes}, {"sha256", file.sha256}};
  return json.dump(1) + '\n';
}

void Manifest::write(const fs::path& folder) const {
  system::write_file(folder / manifest_file, text(), system::shared_mode);
}

std::string shard_file(std::string_view kind, std::size_t shard) { return fmt::format("{}.{}", kind, shard); }

std::size_t pointer_bytes(std::uint64_t text_bytes) {
  return text_bytes <= 256 ? 1 : (static_cast<std::size_t>(std::bit_width(text_bytes - 1)) + 7) / 8;
}

void fail_damaged(const fs::path& file, std::string_view fault) {
  throw Failure({ErrorCode::bad_input, fmt::format("the index is damaged: {}", fault), file.string(),
                 "copy it again, or build it again"});
}

}  // namespace evigate::corpus
