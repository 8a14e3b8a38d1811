cairn_add_bench(ngsr ngsr.cpp)
target_link_libraries(bench-ngsr PRIVATE cairn-common)

if(TARGET cairn-tiledb)
  cairn_add_bench(tiledb tiledb.cpp)
  target_link_libraries(bench-tiledb PRIVATE TileDB::tiledb)
endif()
