#include "evigate/store/receipts.hpp"

#include <mutex>
#include <utility>

#include "store/log.hpp"
#include "system/failure.hpp"

namespace evigate {
namespace {

/// Whatever the cause, the caller's case was not at fault.
Error store_error(const Error& cause) {
  return {ErrorCode::dependency, "cannot store receipts: " + cause.message, cause.place, cause.remedy};
}

class SigningSink final : public ReceiptSink {
 public:
  SigningSink(const std::filesystem::path& folder, SigningKey key)
      : key_(std::move(key)), log_(store::Log::create(folder, key_), system::Database::Mode::write) {
    log_.append({}, key_);
  }

  [[nodiscard]] Identity identity() const override { return {.name = "log", .revision = "1"}; }

  [[nodiscard]] Status store(std::string_view receipt_id, std::string_view receipt) const override {
    return store_all(std::array{Receipts{{std::string(receipt_id), std::string(receipt)}}});
  }

  [[nodiscard]] Status store_all(std::span<const Receipts> cases) const override {
    std::vector<store::Entry> entries;
    entries.reserve(cases.size());
    for (const Receipts& receipts : cases) entries.emplace_back(receipts, key_);
    std::shared_ptr<Group> group;
    {
      const std::scoped_lock lock(joining_);
      group = open_group_;
      group->entries.insert(group->entries.end(), entries.begin(), entries.end());
    }
    // The first of a group to get the log writes for all who joined while it waited.
    const std::scoped_lock lock(writing_);
    if (!group->status) {
      close(group);
      group->status = guarded([&] { return log_.append(group->entries, key_), Done{}; });
    }
    const Status& status = *group->status;
    return status ? status : store_error(status.error());
  }

 private:
  struct Group {
    std::vector<store::Entry> entries;
    std::optional<Status> status;
  };

  void close(const std::shared_ptr<Group>& group) const {
    const std::scoped_lock lock(joining_);
    if (open_group_ == group) open_group_ = std::make_shared<Group>();
  }

  SigningKey key_;
  mutable std::mutex joining_;
  mutable std::shared_ptr<Group> open_group_ = std::make_shared<Group>();
  mutable std::mutex writing_;
  mutable store::Log log_;
};

}  // namespace

Result<std::shared_ptr<const ReceiptSink>> open_receipt_folder(const std::filesystem::path& folder,
                                                               const SigningKey& key) {
  const auto sink =
      guarded([&]() -> std::shared_ptr<const ReceiptSink> { return std::make_shared<SigningSink>(folder, key); });
  return sink ? sink : store_error(sink.error());
}

Result<std::shared_ptr<const ReceiptSink>> open_receipt_folder(const std::filesystem::path& folder) {
  const auto key = users_signing_key();
  return key ? open_receipt_folder(folder, *key) : key.error();
}

}  // namespace evigate
