# A user's project. HOW says where Evigate comes from, and PART what is linked.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

if(HOW STREQUAL package)
  find_package(evigate 0.2 REQUIRED COMPONENTS ${PART})
elseif(HOW STREQUAL subdirectory)
  add_subdirectory(${SOURCE} evigate)
else()
  include(FetchContent)
  FetchContent_Declare(evigate GIT_REPOSITORY file://${SOURCE} GIT_TAG main)
  FetchContent_MakeAvailable(evigate)
endif()

add_executable(consumer ${PROGRAM})
target_link_libraries(consumer PRIVATE evigate::${PART})
