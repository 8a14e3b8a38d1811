# Tests and benchmarks run their ranks with this too.
add_library(cairn-process-group STATIC process_group.cpp)
target_include_directories(cairn-process-group PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cairn-process-group PUBLIC cairn::sdk Threads::Threads)

add_library(cairn-bucket OBJECT bucket.c)
target_include_directories(cairn-bucket PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/host/src)

# The same model as a library, to try `cairn bmi-check` on.
add_library(bucket MODULE)
target_link_libraries(bucket PRIVATE cairn-bucket)

add_executable(cairn-demo demo.cpp)
target_link_libraries(cairn-demo PRIVATE cairn::host cairn-bucket cairn-process-group)
install(TARGETS cairn-demo)
