include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/evigate)
set(private_libraries ${CMAKE_INSTALL_LIBDIR}/evigate)

install(DIRECTORY include/evigate TYPE INCLUDE COMPONENT development)
install(TARGETS evigate_core EXPORT core-targets COMPONENT development)
set(exports core-targets)

if(NOT EVIGATE_CORE_ONLY)
  get_property(components GLOBAL PROPERTY evigate_components)
  install(TARGETS ${components} EXPORT compiled-targets COMPONENT development)
  install(TARGETS evigate_c EXPORT c-targets COMPONENT runtime)
  install(TARGETS evigate_cli COMPONENT runtime)
  list(APPEND exports compiled-targets c-targets)

  # OpenVINO is in no distribution, so the parts that we use travel with us, and are found from wherever we are.
  file(GLOB runtime ${openvino_libraries}/libopenvino.so* ${openvino_libraries}/libopenvino_intel_cpu_plugin.so
                    ${openvino_libraries}/libtbb*.so* ${openvino_libraries}/libhwloc*.so*)
  install(FILES ${runtime} DESTINATION ${private_libraries} COMPONENT runtime)
  file(GLOB_RECURSE licences ${openvino_libraries}/../../openvino-*.dist-info/licenses/*)
  install(FILES ${licences} DESTINATION ${CMAKE_INSTALL_DOCDIR}/openvino COMPONENT runtime)
  set_target_properties(evigate_cli PROPERTIES INSTALL_RPATH "$ORIGIN/../${private_libraries}")
  set_target_properties(evigate_c PROPERTIES INSTALL_RPATH "$ORIGIN/evigate")
  install(DIRECTORY docs/schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/evigate COMPONENT runtime)
endif()
install(FILES LICENSE TYPE DOC COMPONENT runtime)

foreach(export IN LISTS exports)
  install(EXPORT ${export} NAMESPACE evigate:: DESTINATION ${package_folder} COMPONENT development)
endforeach()
configure_package_config_file(cmake/evigate-config.cmake.in evigate-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS private_libraries)
write_basic_package_version_file(evigate-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/Dependencies.cmake cmake/Libraries.cmake ${PROJECT_BINARY_DIR}/evigate-config.cmake
              ${PROJECT_BINARY_DIR}/evigate-config-version.cmake
        DESTINATION ${package_folder} COMPONENT development)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The Evigate project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
  include(CPack)
endif()
