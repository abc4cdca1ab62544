cmake_minimum_required(VERSION 3.25)
project(evigate VERSION 0.1.0 DESCRIPTION "Decides whether a RAG answer may ship" LANGUAGES CXX)

option(EVIGATE_CORE_ONLY "Offer only the header-only evigate::core" OFF)
option(EVIGATE_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(EVIGATE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(EVIGATE_WARNINGS_AS_ERRORS "Stop at a compiler warning" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Components.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

add_library(evigate_core INTERFACE)
add_library(evigate::core ALIAS evigate_core)
target_compile_features(evigate_core INTERFACE cxx_std_20)
target_include_directories(evigate_core INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(evigate_core INTERFACE fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto)

if(EVIGATE_CORE_ONLY)
  return()
endif()

add_subdirectory(src)
