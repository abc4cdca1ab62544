# Gives one of our own targets the private headers, the version and the warnings.
function(evigate_build_inside target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE EVIGATE_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                                           $<$<BOOL:${EVIGATE_WARNINGS_AS_ERRORS}>:-Werror>)
  # GCC 12 sees an overlap in `"text" + string` where there is none (its bug 105329).
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# evigate_component(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) defines the library evigate::NAME.
function(evigate_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(evigate_${name} STATIC ${arg_SOURCES})
  add_library(evigate::${name} ALIAS evigate_${name})
  target_link_libraries(evigate_${name} PUBLIC evigate::core ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  set_target_properties(evigate_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY evigate_components evigate_${name})
  evigate_build_inside(evigate_${name})
endfunction()
