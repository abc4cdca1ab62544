#pragma once

#include <string_view>

// Files that cmake/Embed.cmake links into the library.
namespace evigate::embedded {

std::string_view lexicon_en();
std::string_view lexicon_ko();
std::string_view adapter();

std::string_view openapi();
std::string_view case_schema();
std::string_view config_schema();
std::string_view result_schema();
std::string_view starter_config();
std::string_view starter_fixture();
std::string_view report_script();
std::string_view report_style();

}  // namespace evigate::embedded
