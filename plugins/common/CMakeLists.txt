add_library(cairn-common STATIC
  posix.cpp)
target_include_directories(cairn-common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(cairn-common PUBLIC cairn::sdk Threads::Threads)
