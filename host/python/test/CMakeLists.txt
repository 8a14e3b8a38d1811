# The tests need NumPy and more, which the Python that the module was built for may lack. Any of its version will do.
function(runs_the_tests accepted python)
  execute_process(ERROR_QUIET RESULT_VARIABLE failed COMMAND ${python} -c
    "import jsonschema, pandas, pytest, sysconfig; assert sysconfig.get_config_var('SOABI') == '${Python_SOABI}'")
  if(failed)
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(CAIRN_TEST_PYTHON python3 VALIDATOR runs_the_tests)
if(NOT CAIRN_TEST_PYTHON)
  message(${missing_tool} "The tests in Python are left out: they need pytest, pandas and jsonschema")
  return()
endif()

# cairn_add_python_test(NAME PATH...): pytest, with the build's module and programs at hand.
function(cairn_add_python_test name)
  add_test(NAME ${name} COMMAND ${CAIRN_TEST_PYTHON} -B -m pytest -q --tb=short -p no:cacheprovider ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/python;PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY};AWS_EC2_METADATA_DISABLED=set:true")
endfunction()

cairn_add_python_test(python .)
