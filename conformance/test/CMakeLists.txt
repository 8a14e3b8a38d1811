find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(SQLite3 REQUIRED)

# Each config is a test; docs/internals.md says how they are named.
function(add_config_test config)
  cmake_path(GET config STEM LAST_ONLY name)
  cmake_path(GET config STEM plugins)
  string(REPLACE "+" ";" plugins ${plugins})
  set(command)
  foreach(plugin IN LISTS plugins)
    if(NOT TARGET cairn-${plugin})
      message(NOTICE "There is no test conformance-${name}: the plugin ${plugin} is not built")
      return()
    endif()
    get_property(launcher TARGET cairn-${plugin} PROPERTY CAIRN_TEST_LAUNCHER)
    list(APPEND command ${launcher})
  endforeach()
  # From a copy, relative paths put the stores in the build tree.
  configure_file(${config} ${name}.json COPYONLY)
  add_test(NAME conformance-${name}
    COMMAND ${command} $<TARGET_FILE:cairn-conformance> ${CMAKE_CURRENT_BINARY_DIR}/${name}.json)
  # A launcher's way to say that it lacks its server.
  set_tests_properties(conformance-${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

file(GLOB configs CONFIGURE_DEPENDS ../configs/*.json)
list(FILTER configs EXCLUDE REGEX [[\.schema\.json$]])
foreach(config IN LISTS configs)
  add_config_test(${config})
endforeach()

# None of these plugins is installed, or found by name.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

cairn_add_plugin(sqlite ${PROJECT_SOURCE_DIR}/sdk/template/backend.cpp)
target_link_libraries(cairn-sqlite PRIVATE SQLite::SQLite3)

# The guide's smallest backend, cut from the page itself.
set(guide ${PROJECT_SOURCE_DIR}/docs/writing-a-plugin.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guide})
file(READ ${guide} page)
string(REGEX MATCH "#include <cairn/plugin.hpp>[^`]*" tiny "${page}")
file(CONFIGURE OUTPUT tiny.cpp CONTENT "@tiny@" @ONLY)
cairn_add_plugin(tiny ${CMAKE_CURRENT_BINARY_DIR}/tiny.cpp)
target_compile_options(cairn-tiny PRIVATE -O0)
add_test(NAME conformance-guide COMMAND cairn-conformance $<TARGET_FILE:cairn-tiny>)

cairn_add_plugin(plain plain.c)
target_link_libraries(cairn-plain PRIVATE Threads::Threads)
set_target_properties(cairn-plain PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

set(twists broken/entry.cpp broken/handle_twists.cpp broken/record_twists.cpp broken/store_twists.cpp)
cairn_add_plugin(broken broken/reference.cpp ${twists})
target_link_libraries(cairn-broken PRIVATE cairn-common)
set_source_files_properties(${twists} PROPERTIES COMPILE_OPTIONS -O0)

cairn_add_test(conformance proof_test.cpp runner_test.cpp)
add_dependencies(conformance-test cairn-conformance cairn-broken cairn-plain)
target_compile_definitions(conformance-test PRIVATE
  RUNNER="$<TARGET_FILE:cairn-conformance>"
  BROKEN_PLUGIN="$<TARGET_FILE:cairn-broken>"
  PLAIN_PLUGIN="$<TARGET_FILE:cairn-plain>"
  PYTHON="${Python3_EXECUTABLE}")

function(add_template_test name compiler flags)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DTEMPLATE_DIR=${CAIRN_TEMPLATE_DIR}
    -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${compiler} -DFLAGS=${flags} -P ${CMAKE_CURRENT_SOURCE_DIR}/out_of_tree.cmake)
  # Installing writes a manifest into the build tree.
  set_tests_properties(${name} PROPERTIES RESOURCE_LOCK install)
endfunction()

add_template_test(template ${CMAKE_CXX_COMPILER} "${CMAKE_CXX_FLAGS}")

find_program(CAIRN_CLANG NAMES clang++-16 clang++)
if(CAIRN_CLANG)
  execute_process(COMMAND ${CAIRN_CLANG} -stdlib=libc++ -fsyntax-only -include version -xc++ /dev/null
    RESULT_VARIABLE lacks_libcxx ERROR_QUIET)
endif()
add_template_test(template-libc++ ${CAIRN_CLANG} -stdlib=libc++)
if(NOT CAIRN_CLANG OR lacks_libcxx)
  if("$ENV{CI}" STREQUAL "true")
    message(FATAL_ERROR "The test template-libc++ needs clang++ and libc++, and CI may skip nothing")
  endif()
  message(NOTICE "The test template-libc++ is disabled: it needs clang++ and libc++")
  set_tests_properties(template-libc++ PROPERTIES DISABLED ON)
endif()
