#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <streambuf>
#include <string_view>

#include "io/node.hpp"
#include "io/tree_builder.hpp"

// Syntax faults throw Failure.
namespace evigate::io {

/// Reads one or more JSON values: `head`, and then `rest` if there is one.
void parse_json(std::string_view head, std::streambuf* rest, std::size_t first_line, TreeBuilder& builder);

void parse_yaml(std::streambuf& input, TreeBuilder& builder);

std::ifstream open_input(const std::filesystem::path& path);

/// Exactly one JSON value.
Node parse_one_json(std::string_view text, const std::string& file, std::size_t line);

Node read_document(std::streambuf& input, const std::string& name, bool is_json);

/// A file that holds one value, as JSON if it is named so and else as YAML.
Node read_document(const std::filesystem::path& path);

}  // namespace evigate::io
