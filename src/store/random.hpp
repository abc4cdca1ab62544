#pragma once

#include <sodium.h>

#include <string>

namespace evigate::store {

inline std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  randombytes_buf(bytes.data(), count);
  return bytes;
}

}  // namespace evigate::store
