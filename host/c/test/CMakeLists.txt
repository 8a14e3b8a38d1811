cairn_add_test(c c_test.cpp)
target_link_libraries(c-test PRIVATE cairn::host)
add_dependencies(c-test cairn-file cairn-memory)
