find_package(fmt CONFIG REQUIRED)

# The target `backend-benchmarks` builds them all; docs/backends.md says what they measure.
add_custom_target(backend-benchmarks)
function(add_backend_benchmark name source)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench-${name} PRIVATE cairn::host cairn-common fmt::fmt-header-only ${ARGN})
  add_dependencies(backend-benchmarks bench-${name})
endfunction()

add_backend_benchmark(backends compare.cpp)
add_backend_benchmark(ngsr ngsr.cpp)
if(TARGET cairn-tiledb)
  add_backend_benchmark(tiledb tiledb.cpp TileDB::tiledb)
endif()
