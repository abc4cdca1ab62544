#include "evigate/model/hub.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <vector>

#include "evigate/core/environment.hpp"
#include "evigate/core/hash.hpp"
#include "evigate/core/names.hpp"
#include "http/client.hpp"
#include "system/files.hpp"

namespace evigate {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t sha1_size = 40;

bool is_digest(std::string_view text) {
  static const RE2 digest("[0-9a-f]{40}|[0-9a-f]{64}");
  return RE2::FullMatch(text, digest);
}

std::string first_line(const fs::path& file) {
  std::string line;
  std::ifstream(file) >> line;
  return line;
}

/// One revision of one model in the cache.
struct Repository {
  std::string id;
  std::string revision;
  fs::path folder;

  [[nodiscard]] std::string commit() const {
    return is_digest(revision) ? revision : first_line(folder / "refs" / revision);
  }

  [[nodiscard]] std::string pinned_digest(std::string_view name) const {
    static const std::map<std::string_view, std::string_view> digests = {
        {"config.json", "bc7b85f164a17c1b007d87fb99d3676f4a4d2e6511d2288dd3f5334dc0f34e6b"},
        {"tokenizer.json", "e23095eb61ba944c7be3a5d3e8ec19e37ce7ced0daa03550bde03e83c21b3f8a"},
        {"model.safetensors", default_model_sha256}};
    const auto found = digests.find(name);
    const bool is_pinned = id == default_model && revision == default_model_revision && found != digests.end();
    return is_pinned ? std::string(found->second) : "";
  }

  [[nodiscard]] std::optional<ModelFile> cached(std::string_view name) const {
    const std::string known_commit = commit();
    ModelFile file{folder / "snapshots" / known_commit / name, pinned_digest(name)};
    if (known_commit.empty() || !fs::exists(file.path)) return std::nullopt;
    // A blob is named after its digest.
    if (const std::string blob = fs::canonical(file.path).filename(); file.expected_digest.empty() && is_digest(blob)) {
      file.expected_digest = blob;
    }
    return file;
  }
};

Result<Repository> parse_repository(std::string_view model, const fs::path& cache) {
  static const RE2 shape(R"((\w[\w.-]*)/(\w[\w.-]*)(?:@(\w[\w.-]*))?)");
  std::string owner;
  std::string name;
  std::string revision;
  if (!RE2::FullMatch(model, shape, &owner, &name, &revision)) {
    return Error{ErrorCode::dependency, "no such folder, and not a Hugging Face id", std::string(model),
                 "give a folder or owner/name"};
  }
  const std::string id = owner + "/" + name;
  if (revision.empty()) revision = id == default_model ? default_model_revision : "main";
  return Repository{id, revision, cache / fmt::format("models--{}--{}", owner, name)};
}

Error download_error(const Repository& repository, std::string_view name, std::string_view cause) {
  return {ErrorCode::dependency, fmt::format("cannot download {}: {}", name, cause), repository.id,
          "check the model's name, the network, HF_ENDPOINT and HF_TOKEN, or give the model's folder"};
}

std::string digest_in_etag(std::string_view etag) {
  static const RE2 quoted(R"re((?:W/)?"?([0-9a-f]{40}|[0-9a-f]{64})"?)re");
  std::string digest;
  RE2::FullMatch(etag, quoted, &digest);
  return digest;
}

Status download(const Repository& repository, std::string_view name, const HubOptions& options) {
  // All of a model's files come from the commit that its first one did.
  std::string commit = repository.commit();
  const http::Client client;
  const auto send = [&](http::Request request) -> Result<http::Response> {
    request.url = fmt::format("{}/{}/resolve/{}/{}", options.endpoint, repository.id,
                              commit.empty() ? repository.revision : commit, name);
    request.bearer_token = options.token;
    request.follow_redirects = true;
    auto response = client.send(request);
    if (!response) return download_error(repository, name, response.error().message);
    return response->status == 200 ? response
                                   : download_error(repository, name, fmt::format("HTTP {}", response->status));
  };
  // As Hugging Face's own client does: some mirrors name the checksum only to HEAD.
  const auto head = send({.wants_body = false, .wanted_headers = {"X-Linked-Etag", "ETag", "X-Repo-Commit"}});
  if (!head) return head.error();
  const std::string announced = digest_in_etag(head->headers[head->headers[0].empty() ? 1 : 0]);
  const std::string pinned = repository.pinned_digest(name);
  if (commit.empty()) commit = head->headers[2];
  if ((announced.empty() && pinned.empty()) || !is_digest(commit)) {
    return download_error(repository, name, "the server gave no checksum or commit");
  }
  system::PendingFile partial(repository.folder / "blobs" / fmt::format("{}.incomplete", name), system::shared_mode);
  std::uint64_t received = 0;
  const auto response = send({.sink = [&](std::string_view bytes, std::uint64_t total) {
    if (options.progress) options.progress(name, received += bytes.size(), total);
    return partial.write(bytes);
  }});
  partial.sync();
  if (!response) return response.error();
  if (!verify({partial.path(), pinned.empty() ? announced : pinned})) {
    return download_error(repository, name, "what arrived does not match its checksum");
  }
  const std::string blob = announced.empty() ? pinned : announced;
  partial.publish(repository.folder / "blobs" / blob);
  const fs::path link = repository.folder / "snapshots" / commit / name;
  fs::create_directories(link.parent_path());
  fs::remove(link);
  fs::create_symlink(fs::path("../../blobs") / blob, link);
  if (commit != repository.revision)
    system::write_file(repository.folder / "refs" / repository.revision, commit, system::shared_mode);
  return Done{};
}

}  // namespace

HubOptions HubOptions::from_environment() {
  const fs::path home = environment("HF_HOME").value_or(user_folder("XDG_CACHE_HOME", ".cache") / "huggingface");
  HubOptions options{.cache = environment("HF_HUB_CACHE").value_or(home / "hub")};
  options.endpoint = environment("HF_ENDPOINT").value_or(options.endpoint);
  options.endpoint.erase(options.endpoint.find_last_not_of('/') + 1);
  options.token = environment("HF_TOKEN").value_or(first_line(home / "token"));
  options.offline =
      contains(std::array{"1", "on", "yes", "true"}, ascii_lower(environment("HF_HUB_OFFLINE").value_or("")));
  return options;
}

Result<ModelFile> fetch_model_file(std::string_view model, std::string_view name, const HubOptions& options) try {
  if (fs::is_directory(model)) {
    if (const fs::path path = fs::path(model) / name; fs::exists(path)) return ModelFile{path};
    return Error{ErrorCode::dependency, fmt::format("the model's folder has no {}", name), std::string(model),
                 "it needs config.json, tokenizer.json and model.safetensors"};
  }
  const auto repository = parse_repository(model, options.cache);
  if (!repository) return repository.error();
  if (auto file = repository->cached(name)) return *file;
  if (options.offline) {
    return Error{ErrorCode::dependency, fmt::format("{} is not in the cache, and HF_HUB_OFFLINE is set", name),
                 repository->id, "run once without HF_HUB_OFFLINE, or give the model's folder"};
  }
  const system::FileLock lock(options.cache / ".locks" / repository->folder.filename() / "evigate.lock");
  if (!repository->cached(name)) {
    if (const auto status = download(*repository, name, options); !status) return status.error();
  }
  return repository->cached(name).value_or(ModelFile{});
} catch (const std::system_error& error) {
  return Error{ErrorCode::dependency, error.what(), std::string(model),
               "set HF_HOME to a writable folder with 1 GB free"};
}

Result<ModelFile> fetch_verified(std::string_view model, std::string_view name, const HubOptions& options) {
  auto file = fetch_model_file(model, name, options);
  if (const auto digest = file ? verify(*file) : file.error(); !digest) return digest.error();
  return file;
}

Result<std::string> verify(const ModelFile& file) {
  const bool is_git_blob = file.expected_digest.size() == sha1_size;
  Digest sha256;
  Digest git(EVP_sha1());
  std::error_code ignored;
  git.add(fmt::format("blob {}{}", fs::file_size(file.path, ignored), '\0'));
  std::ifstream stream(file.path, std::ios::binary);
  std::vector<char> buffer(std::size_t{1} << 18U);
  while (stream.read(buffer.data(), std::ssize(buffer)) || stream.gcount() > 0) {
    const std::string_view bytes(buffer.data(), static_cast<std::size_t>(stream.gcount()));
    sha256.add(bytes);
    if (is_git_blob) git.add(bytes);
  }
  std::string digest = sha256.hex();
  if (!stream.eof()) return Error{ErrorCode::dependency, "cannot read the file", file.path, "check its permissions"};
  if (!file.expected_digest.empty() && file.expected_digest != (is_git_blob ? git.hex() : digest)) {
    return Error{ErrorCode::dependency, "the file is corrupt: it does not match its checksum", file.path,
                 "delete it, and the next run downloads it again"};
  }
  return digest;
}

}  // namespace evigate
