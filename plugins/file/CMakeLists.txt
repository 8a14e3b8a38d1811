# The spool of `tiered` is such a folder too.
add_library(cairn-folder STATIC
  cache_trail.cpp cached_source.cpp file_source.cpp folder.cpp open_segment.cpp segment_file.cpp)
target_link_libraries(cairn-folder PUBLIC cairn-segment)
set_target_properties(cairn-folder PROPERTIES UNITY_BUILD ON)

cairn_add_bundled_plugin(file file_backend.cpp)
target_link_libraries(cairn-file PRIVATE cairn-folder)
cairn_add_plugin_test(file test/lookups_test.cpp test/processes_test.cpp)
