#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "evigate/core/case.hpp"
#include "io/fields.hpp"

// The blocks that cases and configurations share.
namespace evigate::io {

Passage read_passage(const Field& field);
Principal read_principal(const Field& field);
AccessPolicy read_access_policy(const Field& field);
Pack read_pack(const Field& field);

/// Reads a block that is given in place or as a path. A pack file is read and validated once.
class SharedBlocks {
 public:
  explicit SharedBlocks(bool follow_paths) : follow_paths_(follow_paths) {}

  std::shared_ptr<const PackIndex> pack(const Field& field);
  [[nodiscard]] AuthorityPolicy policy(const Field& field) const;
  [[nodiscard]] Obligations obligations(const Field& field) const;
  [[nodiscard]] AccessPolicy access_policy(const Field& field) const;

 private:
  [[nodiscard]] std::filesystem::path path_in(const Field& field) const;
  template <class Read>
  auto read_shared(const Field& field, Read read) const;

  bool follow_paths_;
  std::map<std::filesystem::path, Result<std::shared_ptr<const PackIndex>>> packs_;
};

/// The block under `key` if a file wraps it so, else the file's whole content.
Field unwrap(const Node& document, const std::string& file, std::string_view key);

}  // namespace evigate::io
