find_package(doctest CONFIG REQUIRED GLOBAL)

add_library(cairn-test-support STATIC support/main.cpp support/files.cpp support/process.cpp)
target_include_directories(cairn-test-support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cairn-test-support PUBLIC cairn::sdk doctest::doctest Threads::Threads)
target_compile_definitions(cairn-test-support PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  CAIRN_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  CAIRN_BINARY_DIR="${PROJECT_BINARY_DIR}")

# cairn_add_test(NAME SOURCE...): the doctest program NAME-test, run by CTest as NAME.
function(cairn_add_test name)
  add_executable(${name}-test ${ARGN})
  target_link_libraries(${name}-test PRIVATE cairn-test-support)
  # Optimising tests costs more build time than it saves.
  target_compile_options(${name}-test PRIVATE -O0)
  set_target_properties(${name}-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  add_test(NAME ${name} COMMAND ${name}-test)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

cairn_add_test(sdk id_predicates_test.cpp kit_test.cpp participant_test.cpp schedule_test.cpp timestamp_test.cpp)
target_compile_definitions(sdk-test PRIVATE CAIRN_PROJECT_VERSION="${PROJECT_VERSION}")
