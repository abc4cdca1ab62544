#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <openvino/core/model.hpp>
#include <openvino/runtime/core.hpp>

#include "model/deberta_config.hpp"
#include "model/weights.hpp"

namespace evigate::model {

/// The graph's inputs, for one sequence of n tokens.
enum GraphInput : std::uint8_t {
  embeddings_input,  ///< [n, width] rows of the word table.
  marks_input,       ///< [n]
  rows_input,        ///< The tokens whose final states are wanted; the first token first.
  key_rows_input,    ///< [2n] position rows for distances n-1 down to -n.
  query_rows_input,  ///< [2n] position rows for distances 1-n up to n.
  padding_input,     ///< [1, 1, n] added to attention scores: 0 for a token, very low for padding.
};
enum GraphOutput : std::uint8_t { logits_output, states_output };

/// Learnt vectors, one for each mark, added to the tokens before layer `layer`.
struct MarkVectors {
  const Tensor* table = nullptr;
  std::size_t layer = 0;
};

std::shared_ptr<ov::Model> build_deberta(ov::Core& core, const DebertaConfig& config, const Weights& weights,
                                         MarkVectors marks, bool quantised);

}  // namespace evigate::model
