#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "evigate/http/endpoint.hpp"
#include "evigate/ports/retriever.hpp"

// Link `evigate::retrieval`.
namespace evigate {

/// Cuts a corpus, read as `build_index` reads it, into passages in a new SQLite file, and gives their number.
/// A row may have a passage's fields, such as `id` and `access`, and a `title`.
Result<std::uint64_t> build_passages(const std::vector<std::filesystem::path>& corpus, const std::filesystem::path& out,
                                     const std::string& text_field = "text");

/// BM25 over a file from `build_passages`, or over a corpus, which is then indexed in a temporary file.
Result<std::shared_ptr<const Retriever>> open_passages(const std::filesystem::path& path);

/// Elasticsearch or OpenSearch. The URL ends with the index, unless `name` gives it. It searches `title`,
/// `text` and `txt`, and reads a passage's other fields from each hit.
std::shared_ptr<const Retriever> make_search_retriever(Endpoint endpoint);

}  // namespace evigate
