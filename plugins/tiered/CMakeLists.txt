cairn_add_bundled_plugin(tiered drain.cpp spool.cpp tiered_backend.cpp)
target_link_libraries(cairn-tiered PRIVATE cairn-folder)
set_target_properties(cairn-tiered PROPERTIES UNITY_BUILD ON)

if(COMMAND cairn_add_s3_test)
  cairn_add_s3_test(tiered test/snapshots_test.cpp test/spool_test.cpp)
endif()
