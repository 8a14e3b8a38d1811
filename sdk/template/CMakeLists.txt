cmake_minimum_required(VERSION 3.25)
set(name sqlite)
project(cairn-${name} LANGUAGES C CXX)

find_package(cairn CONFIG REQUIRED)
cairn_add_plugin(${name} backend.cpp) # Builds libcairn-NAME.so, as the target cairn-NAME.

find_package(SQLite3 REQUIRED)
target_link_libraries(cairn-${name} PRIVATE SQLite::SQLite3)

enable_testing()
add_test(NAME conformance COMMAND cairn::conformance $<TARGET_FILE:cairn-${name}>)
