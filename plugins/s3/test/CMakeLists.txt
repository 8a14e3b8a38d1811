find_program(CAIRN_MINIO minio DOC "The S3 server that the tests start")
set(launcher ${CMAKE_CURRENT_SOURCE_DIR}/with-minio ${CAIRN_MINIO})
set_target_properties(cairn-s3 PROPERTIES CAIRN_TEST_LAUNCHER "${launcher}")

add_library(cairn-s3-proxy STATIC proxy.cpp)
target_link_libraries(cairn-s3-proxy PUBLIC cairn-common)
target_compile_options(cairn-s3-proxy PRIVATE -O0)
target_compile_definitions(cairn-s3-proxy INTERFACE
  WITH_MINIO="${CMAKE_CURRENT_SOURCE_DIR}/with-minio"
  MINIO="${CAIRN_MINIO}")

# cairn_add_s3_test(PLUGIN SOURCE...): a test that runs beside MinIO, or is reported as skipped for want of it.
function(cairn_add_s3_test name)
  cairn_add_plugin_test(${name} ${ARGN})
  get_property(launcher TARGET cairn-s3 PROPERTY CAIRN_TEST_LAUNCHER)
  set_target_properties(${name}-test PROPERTIES CROSSCOMPILING_EMULATOR "${launcher}" UNITY_BUILD ON)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  target_link_libraries(${name}-test PRIVATE cairn-s3-proxy)
  add_dependencies(${name}-test cairn-s3 cairn-file cairn-cli cairn-demo forgetful-engine)
endfunction()

cairn_add_s3_test(s3 connection_test.cpp faults_test.cpp store_test.cpp)
target_sources(s3-test PRIVATE rewrite_test.cpp)
target_link_libraries(s3-test PRIVATE cairn-s3-client)
