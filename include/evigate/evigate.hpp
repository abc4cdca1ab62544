#pragma once

#include "evigate/answerer.hpp"
#include "evigate/config.hpp"
#include "evigate/pipeline.hpp"

// The whole library in one call. Link `evigate::evigate`.
namespace evigate {

/// A pipeline with the built-in ports. The judge's model is loaded when a claim first needs it.
Result<Pipeline> make_pipeline(const Config& config = {});

/// A local index, or a client for a count service.
Result<std::shared_ptr<const CorpusCounter>> make_counter(const CorpusOptions& options);

Result<std::shared_ptr<const Trigger>> make_trigger(const Config& config);

/// The retrieval loop with the gates behind it.
Result<Answerer> make_answerer(const Config& config);

}  // namespace evigate
