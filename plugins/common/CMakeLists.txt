find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_library(cairn-common STATIC
  batch.cpp
  batcher.cpp
  checksum.cpp
  claims.cpp
  version_index.cpp
  posix.cpp
  task.cpp)
target_include_directories(cairn-common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(cairn-common PUBLIC cairn::sdk Threads::Threads)

# One build of XXH3 for each instruction set. checksum.cpp picks among them at run time.
function(cairn_add_checksum_kernel name)
  add_library(cairn-checksum-${name} OBJECT checksum_kernel.cpp)
  target_include_directories(cairn-checksum-${name} PRIVATE .. ${xxhash_INCLUDE_DIRS})
  target_compile_definitions(cairn-checksum-${name} PRIVATE CAIRN_KERNEL_NAME=${name}_kernel)
  target_compile_options(cairn-checksum-${name} PRIVATE ${ARGN})
  target_link_libraries(cairn-common PRIVATE cairn-checksum-${name})
endfunction()

cairn_add_checksum_kernel(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  cairn_add_checksum_kernel(avx2 -mavx2)
  # GCC 12 warns about its own AVX-512 header.
  cairn_add_checksum_kernel(avx512 -mavx512f $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> -Wno-uninitialized)
endif()

add_library(cairn-parts STATIC EXCLUDE_FROM_ALL parts/backend.cpp parts/index.cpp parts/maintenance.cpp parts/table.cpp)
target_link_libraries(cairn-parts PUBLIC cairn-common)
set_target_properties(cairn-parts PROPERTIES UNITY_BUILD ON)

if(CAIRN_BUILD_TESTS)
  cairn_add_test(common test/batcher_test.cpp test/version_index_test.cpp)
  target_link_libraries(common-test PRIVATE cairn-common)

  add_library(cairn-parts-suite OBJECT EXCLUDE_FROM_ALL test/parts_suite.cpp)
  target_include_directories(cairn-parts-suite PRIVATE ..)
  target_compile_options(cairn-parts-suite PRIVATE -O0)
  target_link_libraries(cairn-parts-suite PRIVATE cairn-test-support cairn::host)
  target_compile_definitions(cairn-parts-suite PRIVATE DEMO="$<TARGET_FILE:cairn-demo>")
  add_dependencies(cairn-parts-suite cairn-demo)
endif()
add_subdirectory(segment)
