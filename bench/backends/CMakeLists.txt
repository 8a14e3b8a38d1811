cairn_add_bench(ngsr ngsr.cpp)
target_link_libraries(bench-ngsr PRIVATE cairn-common)

if(TARGET cairn-tiledb)
  cairn_add_bench(tiledb tiledb.cpp)
  target_link_libraries(bench-tiledb PRIVATE TileDB::tiledb)
endif()

if(TARGET cairn-s3-proxy)
  cairn_add_bench(s3 s3.cpp)
  target_link_libraries(bench-s3 PRIVATE cairn-s3-client cairn-s3-proxy)
endif()
