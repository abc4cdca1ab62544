#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evigate/core/hash.hpp"

// The Merkle tree of RFC 6962. Hashes are raw bytes.
namespace evigate::merkle {

using Hash = std::string;
/// The hash of the whole subtree of 2^`level` leaves that ends with leaf `last`.
using NodeReader = std::function<Hash(unsigned level, std::uint64_t last)>;

inline Hash leaf_hash(std::string_view data) { return Digest().add({"\0", 1}).add(data).bytes(); }
inline Hash node_hash(std::string_view left, std::string_view right) {
  return Digest().add("\1").add(left).add(right).bytes();
}

/// The roots of the whole subtrees that some leaves fall into: all that appending needs.
class Frontier {
 public:
  Frontier() = default;
  /// Of `size` leaves from `first`, which a subtree of that size could start at.
  Frontier(std::uint64_t first, std::uint64_t size, const NodeReader& read) : size_(size) {
    for (std::uint64_t rest = size; rest > 0; rest -= std::bit_floor(rest)) {
      first += std::bit_floor(rest);
      peaks_.push_back(read(static_cast<unsigned>(std::bit_width(rest)) - 1, first - 1));
    }
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Gives the subtrees that the leaf completes, from itself up, one after another.
  std::string append(Hash leaf) {
    std::string completed = leaf;
    for (std::uint64_t size = size_++; size % 2 == 1; size /= 2) {
      completed += leaf = node_hash(peaks_.back(), leaf);
      peaks_.pop_back();
    }
    peaks_.push_back(std::move(leaf));
    return completed;
  }

  [[nodiscard]] Hash root() const {
    if (peaks_.empty()) return Digest().bytes();
    Hash root = peaks_.back();
    for (std::size_t i = peaks_.size() - 1; i > 0; --i) root = node_hash(peaks_[i - 1], root);
    return root;
  }

 private:
  std::uint64_t size_ = 0;
  std::vector<Hash> peaks_;
};

namespace detail {

/// Walks from the root towards a leaf, noting each sibling, until `has_arrived` at a subtree's range.
template <class HasArrived>
std::vector<Hash> siblings(std::uint64_t leaf, std::uint64_t size, const NodeReader& read, bool keeps_last,
                           HasArrived has_arrived) {
  std::vector<Hash> path;
  std::uint64_t first = 0;
  while (!has_arrived(first, size)) {
    const std::uint64_t left = std::bit_floor(size - 1);
    const bool goes_left = leaf < first + left;
    path.push_back((goes_left ? Frontier(first + left, size - left, read) : Frontier(first, left, read)).root());
    first += goes_left ? 0 : left;
    size = goes_left ? left : size - left;
  }
  if (keeps_last && first > 0) path.push_back(Frontier(first, size, read).root());
  std::ranges::reverse(path);
  return path;
}

/// RFC 9162's walk up a proof. `step` is told whether each hash stands on the left.
template <class Step>
bool climb(std::uint64_t node, std::uint64_t last, std::span<const Hash> proof, Step step) {
  for (const Hash& hash : proof) {
    if (last == 0) return false;
    const bool is_left = node % 2 == 1 || node == last;
    step(hash, is_left);
    for (; is_left && node % 2 == 0 && node != 0; node /= 2) last /= 2;
    node /= 2;
    last /= 2;
  }
  return last == 0;
}

}  // namespace detail

/// `index` must be below `size`.
inline std::vector<Hash> inclusion_proof(std::uint64_t index, std::uint64_t size, const NodeReader& read) {
  return detail::siblings(index, size, read, false,
                          [](std::uint64_t /*first*/, std::uint64_t count) { return count == 1; });
}

/// `earlier` must be from 1 to `size`.
inline std::vector<Hash> consistency_proof(std::uint64_t earlier, std::uint64_t size, const NodeReader& read) {
  return detail::siblings(earlier - 1, size, read, true,
                          [&](std::uint64_t first, std::uint64_t count) { return first + count == earlier; });
}

inline bool verify_inclusion(std::uint64_t index, std::uint64_t size, Hash leaf, std::span<const Hash> proof,
                             const Hash& root) {
  const auto step = [&](const Hash& hash, bool is_left) {
    leaf = is_left ? node_hash(hash, leaf) : node_hash(leaf, hash);
  };
  return index < size && leaf.size() == 32 && detail::climb(index, size - 1, proof, step) && leaf == root;
}

/// No proof starts from the empty tree, since it would prove nothing.
inline bool verify_consistency(std::uint64_t earlier, std::uint64_t size, std::span<const Hash> proof,
                               const Hash& earlier_root, const Hash& root) {
  if (earlier == 0 || earlier > size) return false;
  if (earlier == size) return proof.empty() && earlier_root == root;
  if (proof.empty()) return false;
  const bool is_subtree = std::has_single_bit(earlier);
  Hash old_hash = is_subtree ? earlier_root : proof[0];
  Hash new_hash = old_hash;
  const auto step = [&](const Hash& hash, bool is_left) {
    if (is_left) old_hash = node_hash(hash, old_hash);
    new_hash = is_left ? node_hash(hash, new_hash) : node_hash(new_hash, hash);
  };
  const auto shift = static_cast<unsigned>(std::countr_zero(earlier));
  return detail::climb((earlier - 1) >> shift, (size - 1) >> shift, proof.subspan(is_subtree ? 0 : 1), step) &&
         old_hash == earlier_root && new_hash == root;
}

}  // namespace evigate::merkle
