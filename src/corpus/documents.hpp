#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

// Reads a corpus. Faults throw a Failure that names the file and line.
namespace evigate::corpus {

/// Whole lines of JSON, or a stretch of a text file. Chunks can be parsed apart, on any thread.
struct Chunk {
  std::string bytes;
  std::string path;  ///< As messages give it.
  std::string name;  ///< As the index records it.
  std::size_t first_line = 1;
  bool is_json = false;
  bool opens_file = true;
  std::uint64_t file_bytes = 0;
};

/// A document, or a later part of a long one.
struct Piece {
  std::string text;
  std::size_t line = 1;
  std::string fields = "{}";  ///< The row's other fields, as JSON.
  std::string title{};
  std::string metadata{};  ///< The line that an index keeps.
  bool opens_document = true;
  std::uint64_t expected_bytes = 0;  ///< Of the whole document, where it is longer than this piece.
};

/// Walks folders in order of name, leaving out hidden files and `skip`.
void read_corpus(const std::vector<std::filesystem::path>& paths, const std::filesystem::path& skip,
                 std::size_t chunk_bytes, const std::function<void(Chunk)>& take);

std::vector<Piece> pieces_of(Chunk chunk, const std::string& text_field);

}  // namespace evigate::corpus
