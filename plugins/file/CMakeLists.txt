cairn_add_bundled_plugin(file cached_source.cpp file_backend.cpp file_source.cpp folder.cpp open_segment.cpp segment_file.cpp)
target_link_libraries(cairn-file PRIVATE cairn-segment)
set_target_properties(cairn-file PROPERTIES UNITY_BUILD ON)
