add_executable(save-restore save_restore.cpp)
target_link_libraries(save-restore PRIVATE cairn::host)
