#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "evigate/core/result.hpp"

namespace evigate {

inline constexpr std::string_view default_model = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7";
inline constexpr std::string_view default_model_revision = "b5113eb38ab63efdd7f280f8c144ea8b13f978ce";
inline constexpr std::string_view default_model_sha256 =
    "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541";

/// Called as a file arrives; `total` is 0 if the server does not say.
using DownloadProgress = std::function<void(std::string_view file, std::uint64_t done, std::uint64_t total)>;

/// Where models come from and where they are kept, in the layout of Hugging Face's own cache.
struct HubOptions {
  std::filesystem::path cache{};
  std::string endpoint = "https://huggingface.co";
  std::string token{};
  bool offline = false;
  DownloadProgress progress{};

  /// Honours `HF_HOME`, `HF_HUB_CACHE`, `HF_ENDPOINT`, `HF_TOKEN` and `HF_HUB_OFFLINE`.
  static HubOptions from_environment();
};

struct ModelFile {
  std::filesystem::path path;
  std::string expected_digest{};  ///< A SHA-256, or Git's SHA-1 of the blob. Empty if none is known.
};

/// A file of `model`: a folder, `owner/name` or `owner/name@revision`. Downloads it if need be.
Result<ModelFile> fetch_model_file(std::string_view model, std::string_view name, const HubOptions& options);

/// Reads the whole file and gives its SHA-256, or an error if it is not what was expected.
Result<std::string> verify(const ModelFile& file);

Result<ModelFile> fetch_verified(std::string_view model, std::string_view name, const HubOptions& options);

}  // namespace evigate
