cmake_minimum_required(VERSION 3.25)
project(cairn-sqlite LANGUAGES C CXX)

find_package(cairn CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)

# Builds libcairn-sqlite.so, as the target cairn-sqlite.
cairn_add_plugin(sqlite backend.cpp)
target_link_libraries(cairn-sqlite PRIVATE SQLite::SQLite3)

enable_testing()
add_test(NAME conformance COMMAND cairn::conformance $<TARGET_FILE:cairn-sqlite>)
