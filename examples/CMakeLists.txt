add_executable(save-restore save_restore.cpp)
target_link_libraries(save-restore PRIVATE cairn::host)

if(CAIRN_BUILD_TESTS)
  add_test(NAME save-restore
    COMMAND sh -c [["$0" save "file:$1" && "$0" restore "file:$1" && rm -r "$1"]]
      $<TARGET_FILE:save-restore> ${CMAKE_CURRENT_BINARY_DIR}/store)
endif()

add_subdirectory(demo)
add_subdirectory(languages)
add_subdirectory(mpi)
