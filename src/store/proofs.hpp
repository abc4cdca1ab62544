#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "store/formats.hpp"

// Proofs that travel without their store.
namespace evigate::store {

nlohmann::json read_json_file(const std::filesystem::path& file);

nlohmann::json start_proof(const char* type, const std::string& checkpoint, const std::vector<merkle::Hash>& path);

/// What is wrong with an envelope or a proof, if anything.
std::optional<std::string> find_fault(const nlohmann::json& document, const PublicKey& key);

}  // namespace evigate::store
