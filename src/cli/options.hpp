#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace evigate::cli {

struct Options {
  std::vector<std::string> files;
  std::string config;
  std::string format = "text";
  std::string output;
  std::string judge;
  std::string profile;
  std::string receipts;
  std::string view = "operator";
  std::string head = "support";
  std::optional<std::size_t> threads;
  std::size_t shard = 1;
  std::size_t shards = 1;
  std::size_t budget = 0;
};

// Each returns the exit code.
int run_check(const Options& options);
int run_pack(const Options& options);
int run_compile(const Options& options);
int run_prompt(const Options& options);
int run_assess(const Options& options);
int run_prepare(const Options& options);

}  // namespace evigate::cli
