find_package(TileDB 2.25 CONFIG QUIET GLOBAL HINTS ${CAIRN_CONDA_PREFIX})
if(NOT TileDB_FOUND)
  message(NOTICE "The tiledb plugin is left out: it needs TileDB, which ./run gets from conda-forge (see docs/tiledb.md)")
  return()
endif()

cairn_add_bundled_plugin(tiledb cells.cpp local_folder.cpp remover.cpp tiledb.cpp)
target_link_libraries(cairn-tiledb PRIVATE cairn-parts TileDB::tiledb)
set_target_properties(cairn-tiledb PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

if(NOT CAIRN_BUILD_TESTS)
  return()
endif()

set(offline ${CMAKE_CURRENT_SOURCE_DIR}/test/offline)
set_target_properties(cairn-tiledb PROPERTIES CAIRN_TEST_LAUNCHER ${offline})
cairn_add_plugin_test(tiledb test/tiledb_test.cpp)
target_link_libraries(tiledb-test PRIVATE cairn-parts-suite TileDB::tiledb)
set_target_properties(tiledb-test PROPERTIES CROSSCOMPILING_EMULATOR ${offline})
