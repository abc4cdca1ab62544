add_executable(evigate_embed embed.cpp)
target_link_libraries(evigate_embed PRIVATE evigate::evigate)
evigate_build_inside(evigate_embed)
