set(probe_dir ${CMAKE_CURRENT_BINARY_DIR}/probes)
add_custom_target(host-probes)

# add_probe(NAME DEFINITION...)
function(add_probe name)
  cairn_add_plugin(${name} probe_plugin.c)
  target_compile_definitions(cairn-${name} PRIVATE ${ARGN})
  target_compile_options(cairn-${name} PRIVATE -Wno-unused-parameter -Wno-unused-function)
  set_target_properties(cairn-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${probe_dir} SKIP_BUILD_RPATH ON)
  add_dependencies(host-probes cairn-${name})
endfunction()

add_probe(probe)
add_probe(probe-future PROBE_ABI=99)
add_probe(probe-short PROBE_SIZE=16)
add_probe(probe-incomplete PROBE_FIND=NULL)
add_probe(probe-no-entry cairn_plugin_entry=another_name)
add_probe(probe-unresolved PROBE_NEEDS_DEPENDENCY)
add_probe(probe-needy PROBE_NEEDS_DEPENDENCY)
add_library(probe-dependency SHARED probe_dependency.c)
set_target_properties(probe-dependency PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cairn-probe-needy PRIVATE probe-dependency)

cairn_add_test(host config_test.cpp loader_test.cpp paths_test.cpp)
cairn_add_test(cli cli_compare_test.cpp cli_failure_test.cpp cli_records_test.cpp)
foreach(test host-test cli-test)
  target_link_libraries(${test} PRIVATE cairn::host)
  target_compile_definitions(${test} PRIVATE CAIRN_PROBE_DIR="${probe_dir}")
  add_dependencies(${test} host-probes cairn-cli cairn-file cairn-memory cairn-ngsr)
endforeach()
target_compile_definitions(host-test PRIVATE CAIRN_HAS_HDF5=$<TARGET_EXISTS:cairn-hdf5>)
# The plugins are configured after this folder, and hdf5 is optional.
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL cmake_language EVAL CODE [[
  if(TARGET cairn-hdf5)
    add_dependencies(host-test cairn-hdf5)
  endif()]])

cairn_add_fuzzer(config config_fuzzer.cpp)
target_link_libraries(config-fuzzer PRIVATE cairn::host)
add_dependencies(config-fuzzer cairn-file cairn-memory cairn-ngsr)

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
set_tests_properties(install PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS}")

add_subdirectory(snapshots)

cairn_add_test(call-patterns call_patterns_test.cpp)
target_link_libraries(call-patterns-test PRIVATE cairn::host)
add_dependencies(call-patterns-test cairn-ngsr)
