#pragma once

#include <string_view>

// Files that cmake/Embed.cmake links into the library.
namespace evigate::embedded {

std::string_view lexicon_en();
std::string_view lexicon_ko();
std::string_view adapter();

std::string_view openapi();

}  // namespace evigate::embedded
