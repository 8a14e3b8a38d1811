add_executable(state-cpp state.cpp)
target_link_libraries(state-cpp PRIVATE cairn::host)

add_executable(state-c state.c)
target_link_libraries(state-c PRIVATE cairn::host)
set_target_properties(state-c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

if(TARGET cairn::fortran)
  add_executable(state-fortran state.f90)
  target_link_libraries(state-fortran PRIVATE cairn::fortran)
  if(COMMAND cairn_add_python_test)
    cairn_add_python_test(languages test)
  endif()
endif()
