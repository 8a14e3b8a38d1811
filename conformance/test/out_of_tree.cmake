# Does what a third party does: installs cairn from BUILD, copies the template out of the installation, builds it there
# with COMPILER and FLAGS, and runs its CTest.
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

function(step)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${folder} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    file(REMOVE_RECURSE ${folder})
    message(FATAL_ERROR "failed: ${ARGN}")
  endif()
endfunction()

step(${CMAKE_COMMAND} --install ${BUILD} --prefix ${folder}/prefix)
step(${CMAKE_COMMAND} -E copy_directory prefix/${TEMPLATE_DIR} mine)
step(${CMAKE_COMMAND} -S mine -B build -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${folder}/prefix
  -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS})
step(${CMAKE_COMMAND} --build build)
step(${CMAKE_CTEST_COMMAND} --test-dir build --verbose --no-tests=error)
file(REMOVE_RECURSE ${folder})
