add_executable(save-restore save_restore.cpp)
target_link_libraries(save-restore PRIVATE cairn::host)

if(CAIRN_BUILD_TESTS)
  add_test(NAME demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo.sh ${PROJECT_BINARY_DIR})
endif()
