add_library(cairn-common STATIC
  batch.cpp
  batcher.cpp
  version_index.cpp
  posix.cpp)
target_include_directories(cairn-common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(cairn-common PUBLIC cairn::sdk Threads::Threads)

add_library(cairn-parts STATIC EXCLUDE_FROM_ALL parts/backend.cpp parts/index.cpp parts/maintenance.cpp parts/table.cpp)
target_link_libraries(cairn-parts PUBLIC cairn-common)

if(CAIRN_BUILD_TESTS)
  cairn_add_test(common test/batcher_test.cpp test/version_index_test.cpp)
  target_link_libraries(common-test PRIVATE cairn-common)

  add_library(cairn-parts-suite OBJECT EXCLUDE_FROM_ALL test/parts_suite.cpp)
  target_include_directories(cairn-parts-suite PRIVATE ..)
  target_compile_options(cairn-parts-suite PRIVATE -O0)
  target_link_libraries(cairn-parts-suite PRIVATE cairn-test-support cairn::host)
endif()
add_subdirectory(segment)
