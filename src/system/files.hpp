#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string_view>

// Files that appear whole or not at all. Failures throw std::system_error.
namespace evigate::system {

inline constexpr mode_t shared_mode = 0644;
inline constexpr mode_t private_mode = 0600;

class Descriptor {
 public:
  /// Makes the folders above a file that is to be created.
  Descriptor(const std::filesystem::path& path, int flags, mode_t mode = 0);
  Descriptor(const Descriptor&) = delete;
  Descriptor(Descriptor&&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  void close();

 private:
  int number_;
};

/// Holds other processes off for as long as it lives. The path is a folder, or a file that it makes.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& path);

 private:
  Descriptor file_;
};

/// Written under a temporary name, and removed unless it is published.
class PendingFile {
 public:
  PendingFile(std::filesystem::path temporary, mode_t mode);
  PendingFile(const PendingFile&) = delete;
  PendingFile(PendingFile&&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  PendingFile& operator=(PendingFile&&) = delete;
  ~PendingFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Does not throw, so that C callbacks may call it; `sync` reports what went wrong.
  bool write(std::string_view bytes) noexcept;
  /// Lets the disk start on what was written, so that `sync` has less to wait for.
  void start_sync() noexcept;
  void sync();
  /// Syncs, and gives the descriptor back.
  void close();
  void publish(const std::filesystem::path& target);

 private:
  std::filesystem::path path_;
  Descriptor file_;
  int write_error_ = 0;
};

void write_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode);

/// A file mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile(MappedFile&&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  MappedFile& operator=(MappedFile&&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }
  /// Lets go of the pages read so far. They come back when they are next read.
  void release_pages() const;
  void expect_random_reads() const;

 private:
  std::size_t size_;
  void* address_ = nullptr;
};

}  // namespace evigate::system
