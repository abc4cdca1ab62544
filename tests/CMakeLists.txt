find_package(benchmark REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests spend their time in the library, so they are built for quick compiling.
function(evigate_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE GTest::gmock_main ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE EVIGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  evigate_build_inside(${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=7 max_success=300")
endfunction()

# Links only the headers, which shows that they need no more.
evigate_test(core_tests
  SOURCES unit/access_test.cpp unit/generation_test.cpp unit/knowledge_test.cpp unit/receipt_test.cpp
  LIBRARIES evigate::core rapidcheck)
evigate_test(text_tests
  SOURCES unit/claims_test.cpp unit/reader_test.cpp unit/rules_test.cpp
  LIBRARIES evigate::evigate rapidcheck)
evigate_test(corpus_tests SOURCES unit/corpus_test.cpp LIBRARIES evigate::corpus rapidcheck)
evigate_test(eval_tests SOURCES unit/compare_test.cpp unit/shapes_test.cpp LIBRARIES evigate::eval rapidcheck)
evigate_test(model_tests SOURCES integration/model_test.cpp unit/threads_test.cpp LIBRARIES evigate::evigate)

add_test(NAME embed_example COMMAND evigate_embed)
set_tests_properties(embed_example PROPERTIES PASS_REGULAR_EXPRESSION "reject\ncondition_dropped: .*site manager")

add_executable(evigate_probe integration/probe.cpp)
target_link_libraries(evigate_probe PRIVATE evigate::evigate)
evigate_build_inside(evigate_probe)

add_executable(evigate_bench bench/gates_bench.cpp)
target_link_libraries(evigate_bench PRIVATE evigate::evigate benchmark::benchmark)
evigate_build_inside(evigate_bench)

add_executable(evigate_fuzz fuzz/fuzz.cpp)
target_link_libraries(evigate_fuzz PRIVATE evigate::eval evigate::report evigate::server)
target_compile_definitions(evigate_fuzz PRIVATE EVIGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
evigate_build_inside(evigate_fuzz)
if(CMAKE_CXX_FLAGS_RELEASE MATCHES fuzzer)
  target_compile_definitions(evigate_fuzz PRIVATE EVIGATE_LIBFUZZER)
  target_link_options(evigate_fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(evigate_fuzz PRIVATE -O0)
endif()
add_test(NAME fuzz_inputs COMMAND evigate_fuzz -runs=0 ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs)

# Other projects build it in the tests. This gives it warnings and lint.
add_library(core_only OBJECT EXCLUDE_FROM_ALL consumer/core_only.cpp)
target_link_libraries(core_only PRIVATE evigate::core)
evigate_build_inside(core_only)
