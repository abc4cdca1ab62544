# Intel's wheel holds the headers, libraries and CMake package, so it is fetched unless OpenVINO_DIR names one.
set(openvino_version 2026.5.1)
set(EVIGATE_DOWNLOADS ${PROJECT_BINARY_DIR}/downloads CACHE PATH "Where OpenVINO is fetched to")
set(openvino_wheel ${EVIGATE_DOWNLOADS}/openvino-${openvino_version})

if(NOT OpenVINO_DIR)
  if(NOT EXISTS ${openvino_wheel}/openvino/cmake/OpenVINOConfig.cmake)
    find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
    message(NOTICE "Fetching OpenVINO ${openvino_version} with pip; set OpenVINO_DIR to use your own")
    execute_process(
      COMMAND ${Python_EXECUTABLE} -m pip install --quiet --no-deps --target ${openvino_wheel} openvino==${openvino_version}
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(OpenVINO_DIR ${openvino_wheel}/openvino/cmake CACHE PATH "OpenVINO's CMake package" FORCE)
endif()
find_package(OpenVINO REQUIRED COMPONENTS Runtime)

get_target_property(openvino_library openvino::runtime LOCATION)
cmake_path(GET openvino_library PARENT_PATH openvino_libraries)
cmake_path(GET openvino_library FILENAME openvino_library_name)
