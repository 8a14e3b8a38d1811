find_package(fmt CONFIG REQUIRED)

# cairn_add_bench(NAME SOURCE...): the program bench-NAME, which `./run bench NAME` builds and runs.
function(cairn_add_bench name)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(bench-${name} PRIVATE cairn::host fmt::fmt-header-only Threads::Threads)
endfunction()

cairn_add_bench(race race/cairn.cpp race/main.cpp race/peers.cpp)
target_link_libraries(bench-race PRIVATE lmdb rocksdb sqlite3)

cairn_add_bench(scale scale.cpp)

add_subdirectory(backends)

cairn_add_bench(snapshots snapshots.cpp)
target_link_libraries(bench-snapshots PRIVATE cairn-process-group)
add_subdirectory(languages)
