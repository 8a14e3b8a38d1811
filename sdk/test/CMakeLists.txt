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

add_library(cairn-fuzz-support OBJECT EXCLUDE_FROM_ALL support/fuzz.cpp support/files.cpp)
target_include_directories(cairn-fuzz-support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cairn-fuzz-support PUBLIC cairn::sdk)
add_custom_target(fuzzers)

# cairn_add_fuzzer(NAME SOURCE...): the libFuzzer program NAME-fuzzer, run by CTest as fuzz-NAME. Without CAIRN_FUZZ it
# is only linted.
function(cairn_add_fuzzer name)
  add_executable(${name}-fuzzer ${ARGN})
  target_link_libraries(${name}-fuzzer PRIVATE cairn-fuzz-support)
  target_link_options(${name}-fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name}-fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  if(NOT CAIRN_FUZZ)
    set_target_properties(${name}-fuzzer PROPERTIES EXCLUDE_FROM_ALL ON)
    return()
  endif()
  add_dependencies(fuzzers ${name}-fuzzer)
  add_test(NAME fuzz-${name} COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/fuzz.sh
    $<TARGET_FILE:${name}-fuzzer> ${PROJECT_BINARY_DIR}/corpus/${name})
endfunction()

cairn_add_fuzzer(manifest manifest_fuzzer.cpp)
cairn_add_fuzzer(time time_fuzzer.cpp)

cairn_add_test(sdk id_predicates_test.cpp kit_test.cpp participant_test.cpp result_test.cpp schedule_test.cpp
  timestamp_test.cpp)
target_compile_definitions(sdk-test PRIVATE CAIRN_PROJECT_VERSION="${PROJECT_VERSION}")
