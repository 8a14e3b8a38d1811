# An engine's project, which knows only the installed package.
cmake_minimum_required(VERSION 3.25)
project(engine CXX)

set(CMAKE_DISABLE_FIND_PACKAGE_Boost ON)
find_package(cairn 0.1 CONFIG REQUIRED)
if(NOT COMMAND cairn_add_plugin)
  message(FATAL_ERROR "the package lacks cairn_add_plugin()")
endif()

add_executable(engine ../../../examples/languages/state.cpp)
target_link_libraries(engine PRIVATE cairn::host)
