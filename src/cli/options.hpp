#pragma once

#include <cstddef>
#include <cstdint>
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
  std::string view;
  std::string head = "support";
  std::optional<std::size_t> threads;
  std::size_t shard = 1;
  std::size_t shards = 1;
  std::size_t budget = 0;

  struct Index {
    std::string location;
    std::string name;
    std::string tokenizer;
    std::string out;
    std::string text_field = "text";
    std::string queries_file;
    std::vector<std::string> queries;
    std::uint64_t memory = 0;
    std::size_t window = 100;
    std::optional<std::uint64_t> at_least;
    bool append = false;
    bool whole_words = false;
  } index;

  struct Serve {
    std::optional<std::string> host;
    std::optional<int> port;
    std::optional<std::size_t> queue;
    std::vector<std::string> indexes;
  } serve;
};

// Each returns the exit code.
int run_check(const Options& options);
int run_pack(const Options& options);
int run_compile(const Options& options);
int run_prompt(const Options& options);
int run_assess(const Options& options);
int run_prepare(const Options& options);
int run_index_build(const Options& options);
int run_index_count(const Options& options);
int run_index_verify(const Options& options);
int run_serve(const Options& options);

}  // namespace evigate::cli
