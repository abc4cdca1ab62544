# evigate_embed(TARGET NAME FILE) links FILE into TARGET, as `evigate::embedded::NAME()`.
function(evigate_embed target name file)
  set(embedded_name ${name})
  set(embedded_file ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  # The digest makes the generated source, and so any compiler cache's key, follow the file.
  file(SHA256 ${embedded_file} embedded_digest)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded_file})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
