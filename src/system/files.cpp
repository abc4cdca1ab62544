#include "system/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace evigate::system {
namespace {

[[noreturn]] void fail(int error, const std::filesystem::path& path) {
  throw std::system_error(error, std::generic_category(), path.string());
}

int open_file(const std::filesystem::path& path, int flags, mode_t mode) {
  if ((flags & O_CREAT) != 0 && path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (number < 0) fail(errno, path);
  return number;
}

}  // namespace

Descriptor::Descriptor(const std::filesystem::path& path, int flags, mode_t mode)
    : number_(open_file(path, flags, mode)) {}

Descriptor::~Descriptor() { close(); }

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

FileLock::FileLock(const std::filesystem::path& path)
    : file_(path, std::filesystem::is_directory(path) ? O_RDONLY : O_RDWR | O_CREAT, shared_mode) {
  if (::flock(file_.get(), LOCK_EX) != 0) fail(errno, path);
}

PendingFile::PendingFile(std::filesystem::path temporary, mode_t mode)
    : path_(std::move(temporary)), file_(path_, O_WRONLY | O_CREAT | O_TRUNC, mode) {}

PendingFile::~PendingFile() { ::unlink(path_.c_str()); }

bool PendingFile::write(std::string_view bytes) noexcept {
  while (!bytes.empty() && write_error_ == 0) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    if (written < 0 && errno != EINTR) write_error_ = errno;
  }
  return write_error_ == 0;
}

void PendingFile::sync() {
  if (write_error_ != 0) fail(write_error_, path_);
  if (::fsync(file_.get()) != 0) fail(errno, path_);
}

void PendingFile::start_sync() noexcept { ::sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE); }

void PendingFile::close() {
  sync();
  file_.close();
}

void PendingFile::publish(const std::filesystem::path& target) {
  std::filesystem::rename(path_, target);
  // The new name lasts only once its folder is on disk too.
  const auto folder = std::filesystem::absolute(target).parent_path();
  if (::fsync(Descriptor(folder, O_RDONLY | O_DIRECTORY).get()) != 0) fail(errno, folder);
}

void write_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode) {
  PendingFile pending(fmt::format("{}.{}.tmp", path.string(), ::gettid()), mode);
  pending.write(bytes);
  pending.sync();
  pending.publish(path);
}

MappedFile::MappedFile(const std::filesystem::path& path) : size_(std::filesystem::file_size(path)) {
  if (size_ == 0) return;
  address_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, Descriptor(path, O_RDONLY).get(), 0);
  if (address_ == MAP_FAILED) fail(errno, path);
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) ::munmap(address_, size_);
}

void MappedFile::release_pages() const { ::madvise(address_, size_, MADV_DONTNEED); }

void MappedFile::expect_random_reads() const { ::madvise(address_, size_, MADV_RANDOM); }

}  // namespace evigate::system
