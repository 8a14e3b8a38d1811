if(NOT TARGET cairn::fortran OR NOT CAIRN_TEST_PYTHON)
  return()
endif()

cairn_add_bench(languages-cpp native.cpp)
cairn_add_bench(languages-c native.c)
add_executable(bench-languages-fortran EXCLUDE_FROM_ALL native.f90)
target_link_libraries(bench-languages-fortran PRIVATE cairn::fortran)

add_custom_target(bench-languages)
add_dependencies(bench-languages bench-languages-cpp bench-languages-c bench-languages-fortran cairn-python cairn-file)
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench-languages
  CONTENT "#!/bin/sh
export PYTHONPATH='${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python'
exec '${CAIRN_TEST_PYTHON}' '${CMAKE_CURRENT_SOURCE_DIR}/compare.py' '${CMAKE_RUNTIME_OUTPUT_DIRECTORY}' \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
