#pragma once

#include <chrono>
#include <filesystem>
#include <string>

#include "evigate/http/endpoint.hpp"
#include "io/fields.hpp"

// The ways in which a file names a path or a service.
namespace evigate::io {

/// Counted from the file's own folder.
std::filesystem::path read_path(const Field& field);
/// A path if there is one of that name, and else the text as it is: a URL or a model's id.
std::string read_location(const Field& field);
std::size_t read_positive(const Field& field);
std::size_t at_most(const Field& field, std::size_t most);
std::chrono::milliseconds read_milliseconds(const Field& field);
/// The value of the environment variable that the field names.
std::string read_secret(const Field& field);

/// From a block that allows `token_env`, `timeout_ms` and the two given keys.
Endpoint read_endpoint(const Block& block, std::string_view location_key, std::string_view name_key);
/// A URL alone, or a block of `url`, `model`, `token_env` and `timeout_ms`.
Endpoint read_model_endpoint(const Field& field);

}  // namespace evigate::io
