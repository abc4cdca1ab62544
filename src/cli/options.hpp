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
  std::vector<std::string> maps;
  std::vector<std::string> slices;
  std::string judge;
  std::string judge_model;
  std::string judge_cache;
  std::string profile;
  std::string receipts;
  std::string view;
  std::string question;
  std::string schema;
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

  struct Loop {
    std::string preset;
    std::string extractor;
    std::string generator;
    std::string model;
    std::string retriever;
    std::string mode;
  } loop;

  struct Receipt {
    std::string ref;
    std::string key;
    std::string checkpoint;
    std::string before;
    std::string part;
    std::optional<std::size_t> keep_days;
  } receipt;

  struct Limits {
    std::optional<double> alpha;
    std::optional<double> min_drop;
    std::optional<double> max_drop;
    std::optional<double> max_moved;
    std::optional<std::size_t> max_lost;
  } limits;

  struct Calibrate {
    std::vector<std::string> labels;
    std::optional<double> false_reject_rate;
    std::string write;
    std::string sample_file;
    std::size_t sample = 50;
    std::uint64_t seed = 1;
  } calibrate;

  struct Serve {
    std::optional<std::string> host;
    std::optional<int> port;
    std::optional<std::size_t> queue;
    std::vector<std::string> indexes;
  } serve;
};

}  // namespace evigate::cli
