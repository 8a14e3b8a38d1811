if(COMMAND cairn_add_python_test)
  cairn_add_python_test(manual .)
  set_property(TEST manual APPEND PROPERTY ENVIRONMENT CAIRN_BUILD=${PROJECT_BINARY_DIR})
endif()
