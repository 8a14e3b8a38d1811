find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libzstd liblz4)

add_library(cairn-segment STATIC
  backend.cpp builder.cpp catalog.cpp codec.cpp cursor.cpp entries.cpp frame_reader.cpp index.cpp maintenance.cpp
  name.cpp packing.cpp recovery.cpp router.cpp segment.cpp shelf.cpp source_cache.cpp survey.cpp table.cpp walk.cpp
  window.cpp ../checksum.cpp ../task.cpp)
target_link_libraries(cairn-segment PUBLIC cairn-common PRIVATE PkgConfig::codecs)
# As one translation unit it builds in a third of the time, and the lookup path is inlined across files.
set_target_properties(cairn-segment PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# One build of XXH3 for each instruction set. checksum.cpp picks among them at run time.
function(cairn_add_checksum_kernel name)
  add_library(cairn-checksum-${name} OBJECT ../checksum_kernel.cpp)
  target_include_directories(cairn-checksum-${name} PRIVATE ../.. ${xxhash_INCLUDE_DIRS})
  target_compile_definitions(cairn-checksum-${name} PRIVATE CAIRN_KERNEL_NAME=${name}_kernel)
  target_compile_options(cairn-checksum-${name} PRIVATE ${ARGN})
  target_link_libraries(cairn-segment PRIVATE cairn-checksum-${name})
endfunction()

cairn_add_checksum_kernel(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  cairn_add_checksum_kernel(avx2 -mavx2)
  # GCC 12 warns about its own AVX-512 header.
  cairn_add_checksum_kernel(avx512 -mavx512f $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> -Wno-uninitialized)
endif()
