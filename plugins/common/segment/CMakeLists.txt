pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libzstd liblz4)

add_library(cairn-segment STATIC
  backend.cpp builder.cpp catalog.cpp codec.cpp cursor.cpp entries.cpp frame_reader.cpp index.cpp maintenance.cpp
  name.cpp packing.cpp recovery.cpp router.cpp segment.cpp shelf.cpp source_cache.cpp survey.cpp table.cpp walk.cpp
  window.cpp)
target_link_libraries(cairn-segment PUBLIC cairn-common PRIVATE PkgConfig::codecs)
# As one translation unit it builds in a third of the time, and the lookup path is inlined across files.
set_target_properties(cairn-segment PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(CAIRN_BUILD_TESTS)
  cairn_add_fuzzer(segment test/segment_fuzzer.cpp test/blind_checksum.cpp)
  target_link_libraries(segment-fuzzer PRIVATE cairn-segment)
endif()
