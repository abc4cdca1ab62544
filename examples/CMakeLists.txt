add_executable(evigate_embed embed.cpp)
target_link_libraries(evigate_embed PRIVATE evigate::evigate)
evigate_build_inside(evigate_embed)

enable_language(C)
add_executable(evigate_c_example c/check.c)
target_link_libraries(evigate_c_example PRIVATE evigate::c)
evigate_build_inside(evigate_c_example)
