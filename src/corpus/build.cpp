#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <deque>
#include <future>
#include <optional>

#include "corpus/codec.hpp"
#include "corpus/documents.hpp"
#include "corpus/manifest.hpp"
#include "corpus/suffix_sort.hpp"
#include "evigate/core/hash.hpp"
#include "evigate/core/threads.hpp"
#include "evigate/corpus/index.hpp"
#include "system/failure.hpp"
#include "system/files.hpp"
#include "system/pages.hpp"

namespace evigate {
namespace corpus {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;

[[noreturn]] void refuse(const fs::path& place, std::string message, std::string remedy) {
  throw Failure({ErrorCode::bad_input, std::move(message), place.string(), std::move(remedy)});
}

/// A file of the index to be. Until it is published, its name is one that no engine looks for.
class StagedFile {
 public:
  StagedFile(const fs::path& out, std::string name, std::size_t serial)
      : name_(std::move(name)), file_(out / pending_folder / std::to_string(serial), system::shared_mode) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }

  void write(std::string_view bytes) {
    size_ += bytes.size();
    if (held_.size() + bytes.size() <= 1U << 16U) return void(held_ += bytes);
    pass_on(std::exchange(held_, {}));
    pass_on(bytes);
  }

  void write_number(std::uint64_t number) { write({reinterpret_cast<const char*>(&number), sizeof number}); }

  void close(Manifest& manifest) {
    pass_on(std::exchange(held_, {}));
    file_.close();
    manifest.files[name_] = {size_, digest_.hex()};
  }

  void publish(const fs::path& out) { file_.publish(out / name_); }

 private:
  void pass_on(std::string_view bytes) {
    digest_.add(bytes);
    if (!file_.write(bytes)) file_.sync();
    if (bytes.size() > mebibyte) file_.start_sync();
  }

  std::string name_;
  system::PendingFile file_;
  Digest digest_;
  std::string held_;
  std::uint64_t size_ = 0;
};

class Builder {
 public:
  Builder(const BuildOptions& options, Manifest manifest, const fs::path& tokenizer)
      : options_(options),
        manifest_(std::move(manifest)),
        codec_(tokenizer, manifest_.shards == 0 ? 0 : manifest_.token_bytes),
        threads_(thread_count(options.threads)) {
    manifest_.token_bytes = codec_.width();
    if (!tokenizer.empty() && manifest_.shards == 0) {
      StagedFile& copy = stage(std::string(tokenizer_file));
      copy.write(system::MappedFile(tokenizer).bytes());
      copy.close(manifest_);
    }
    plan_memory();
  }

  BuildReport run() {
    std::deque<std::future<std::vector<Piece>>> pending;
    const auto take_one = [&] {
      for (const Piece& piece : pending.front().get()) add(piece);
      pending.pop_front();
    };
    read_corpus(options_.corpus, options_.out, chunk_bytes_, [&](Chunk chunk) {
      if (pending.size() > threads_) take_one();
      const bool is_worth_a_thread = threads_ > 1 && chunk.bytes.size() > (codec_.is_bytes() ? 32768U : 2048U);
      pending.push_back(std::async(is_worth_a_thread ? std::launch::async : std::launch::deferred,
                                   [this, chunk = std::move(chunk)]() mutable { return encode(std::move(chunk)); }));
    });
    while (!pending.empty()) take_one();
    if (report_.documents == 0)
      refuse(options_.corpus.empty() ? "" : options_.corpus[0], "the corpus holds no document", "");
    close_shard();
    for (StagedFile& file : staged_) file.publish(options_.out);
    manifest_.write(options_.out);
    return report_;
  }

 private:
  struct OpenShard {
    OpenShard(Builder& builder, std::size_t capacity)
        : text(capacity + sort_padding),
          offsets(builder.stage_for_shard("offset")),
          metadata(builder.stage_for_shard("metadata")),
          metadata_offsets(builder.stage_for_shard("metaoff")) {}
    system::Pages<char> text;
    std::size_t size = 0;
    StagedFile& offsets;
    StagedFile& metadata;
    StagedFile& metadata_offsets;
  };

  void plan_memory() {
    const auto physical = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
    const std::uint64_t memory = options_.memory != 0 ? options_.memory : std::min(physical / 2, 8192 * mebibyte);
    if (memory < mebibyte) refuse("--memory", "it is less than 1 MiB", "give it a unit, as in 4G");
    // The program itself, and the tokenizer with a cache for each thread.
    const std::uint64_t fixed =
        (42 * mebibyte) + (codec_.is_bytes() ? 0 : (300 * codec_.vocabulary()) + (8 * mebibyte * (threads_ + 1)));
    const std::uint64_t tokens = (memory - std::min(fixed, memory / 8 * 7)) / (codec_.width() + sort_bytes_per_token);
    capacity_ = std::min<std::uint64_t>(tokens, max_shard_tokens) * codec_.width();
    chunk_bytes_ = std::clamp<std::size_t>(tokens / 64 / threads_, 512, mebibyte / 2);
  }

  StagedFile& stage(std::string name) { return staged_.emplace_back(options_.out, std::move(name), staged_.size()); }
  StagedFile& stage_for_shard(std::string_view kind) { return stage(shard_file(kind, manifest_.shards)); }

  [[nodiscard]] std::vector<Piece> encode(Chunk chunk) const {
    std::vector<Piece> pieces = pieces_of(std::move(chunk), options_.text_field);
    if (codec_.is_bytes()) return pieces;
    for (Piece& piece : pieces) piece.text = codec_.encode(piece.text, piece.opens_document);
    return pieces;
  }

  void say(const std::string& line) const {
    if (options_.progress) options_.progress(line);
  }

  OpenShard& start_document(const Piece& piece) {
    OpenShard& shard = shard_ ? *shard_ : shard_.emplace(*this, capacity_);
    shard.offsets.write_number(shard.size);
    shard.metadata_offsets.write_number(shard.metadata.size());
    shard.metadata.write(piece.metadata);
    std::ranges::fill(shard.text.span().subspan(shard.size, codec_.width()), '\xFF');
    shard.size += codec_.width();
    return shard;
  }

  void add(const Piece& piece) {
    const std::size_t needed = piece.opens_document
                                   ? std::max<std::size_t>(piece.text.size(), piece.expected_bytes) + codec_.width()
                                   : piece.text.size();
    if (shard_ && shard_->size + needed > capacity_) {
      close_shard();
      if (!piece.opens_document) ++report_.cuts;
    }
    OpenShard* shard = piece.opens_document || !shard_ ? &start_document(piece) : &*shard_;
    for (std::string_view rest = piece.text;; shard = &start_document(piece)) {
      const std::size_t copied = rest.copy(&shard->text.span()[shard->size], capacity_ - shard->size);
      shard->size += copied;
      rest.remove_prefix(copied);
      if (rest.empty()) break;
      close_shard();
      ++report_.cuts;
    }
    if (piece.opens_document) ++report_.documents;
    if (!piece.opens_document || report_.documents % 1024 == 0) {
      say(fmt::format("shard {}: read {} documents, {} tokens", manifest_.shards, report_.documents,
                      report_.tokens + (shard->size / codec_.width())));
    }
  }

  void write_table(std::string_view text) {
    StagedFile& table = stage_for_shard("table");
    const std::size_t bytes = pointer_bytes(text.size());
    const std::size_t total = text.size() / codec_.width() * bytes;
    sort_suffixes(text, codec_.width(), threads_, [&](std::span<const std::uint32_t> positions) {
      std::string packed((positions.size() * bytes) + sizeof(std::uint64_t), '\0');
      for (std::size_t i = 0; i < positions.size(); ++i) {
        const std::uint64_t pointer = positions[i] * codec_.width();
        std::memcpy(&packed[i * bytes], &pointer, sizeof pointer);
      }
      table.write(std::string_view(packed).substr(0, positions.size() * bytes));
      say(fmt::format("shard {}: sorted {}%", manifest_.shards, 100 * table.size() / total));
    });
    table.close(manifest_);
  }

  void close_shard() {
    if (!shard_) return;
    auto& shard = *shard_;
    const std::string_view text(shard.text.span().data(), shard.size);
    StagedFile& tokenized = stage_for_shard("tokenized");
    tokenized.write(text);
    write_table(text);
    for (StagedFile* file : {&tokenized, &shard.offsets, &shard.metadata, &shard.metadata_offsets})
      file->close(manifest_);
    report_.tokens += text.size() / codec_.width();
    ++report_.shards;
    ++manifest_.shards;
    shard_.reset();
  }

  const BuildOptions& options_;
  Manifest manifest_;
  Codec codec_;
  std::size_t threads_;
  std::size_t capacity_ = 0;  ///< Of a shard, in bytes.
  std::size_t chunk_bytes_ = 0;
  std::deque<StagedFile> staged_;
  std::optional<OpenShard> shard_;
  BuildReport report_;
};

fs::path choose_tokenizer(const BuildOptions& options, const std::optional<Manifest>& existing) {
  if (!existing) return options.tokenizer.empty() ? "" : find_tokenizer(options.tokenizer, options.hub);
  const fs::path own = existing->token_bytes == 1 ? "" : options.out / tokenizer_file;
  const auto digest = [](const fs::path& file) { return file.empty() ? "" : must(verify({file})); };
  if (!options.tokenizer.empty() && digest(own) != digest(find_tokenizer(options.tokenizer, options.hub))) {
    refuse(options.out, "the index was built with another tokenizer", "leave --tokenizer out");
  }
  return own;
}

/// Removes the shards that a killed build had published, but not yet listed.
void remove_unlisted(const fs::path& out, const Manifest& manifest) {
  for (std::size_t shard = manifest.shards, removed = 1; removed > 0; ++shard) {
    removed = 0;
    for (const char* kind : {"tokenized", "table", "offset", "metadata", "metaoff"})
      removed += fs::remove(out / shard_file(kind, shard)) ? 1 : 0;
  }
}

BuildReport build(const BuildOptions& options) {
  const fs::path pending = options.out / pending_folder;
  const bool is_new = fs::create_directories(options.out);
  const system::Descriptor folder(options.out, O_RDONLY | O_DIRECTORY);
  if (::flock(folder.get(), LOCK_EX | LOCK_NB) != 0)
    refuse(options.out, "another build is writing it", "wait for that to end");
  const auto existing = Manifest::read(options.out);
  if (existing && !options.append)
    refuse(options.out, "it already holds an index", "give --append to add to it, or another folder");
  if (!existing && !fs::exists(pending) && !fs::is_empty(options.out)) {
    refuse(options.out, "it holds files that we did not build", "give --out a new folder; an index may span several");
  }
  const auto tidy = [&] {
    remove_unlisted(options.out, Manifest::read(options.out).value_or(Manifest{}));
    fs::remove_all(pending);
  };
  fs::create_directory(pending);
  auto report = guarded(
      [&] { return Builder(options, existing.value_or(Manifest{}), choose_tokenizer(options, existing)).run(); });
  tidy();
  if (!report && is_new) fs::remove_all(options.out);
  return must(std::move(report));
}

}  // namespace
}  // namespace corpus

Result<BuildReport> build_index(const BuildOptions& options) {
  return guarded([&] { return corpus::build(options); });
}

}  // namespace evigate
