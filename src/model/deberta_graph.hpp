#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <openvino/core/model.hpp>

#include "model/deberta_config.hpp"
#include "model/weights.hpp"

namespace evigate::model {

/// The graph's inputs, for sequences laid end to end and padded to n tokens.
enum GraphInput : std::uint8_t {
  embeddings_input,  ///< [n, width] rows of the word table.
  marks_input,       ///< [n]
  rows_input,        ///< The tokens whose final states are wanted.
  row_counts_input,  ///< How many of those each sequence has.
  lengths_input,     ///< Of each sequence.
  firsts_input,      ///< Where each sequence's first token stands among the wanted ones.
};
enum GraphOutput : std::uint8_t { logits_output, states_output };

/// Learnt vectors, one for each mark, added to the tokens before layer `layer`.
struct MarkVectors {
  const Tensor* table = nullptr;
  std::size_t layer = 0;
};

std::shared_ptr<ov::Model> build_deberta(const DebertaConfig& config, const Weights& weights, MarkVectors marks,
                                         bool quantised);

}  // namespace evigate::model
