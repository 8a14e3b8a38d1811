cairn_add_bundled_plugin(ngsr appender.cpp files.cpp flaw.cpp ngsr.cpp scanner.cpp survey.cpp)
cairn_add_plugin_test(ngsr test/faults_test.cpp test/files_test.cpp)

if(CAIRN_BUILD_TESTS)
  cairn_add_fuzzer(ngsr test/ngsr_fuzzer.cpp)
  target_include_directories(ngsr-fuzzer PRIVATE ..)
  target_link_libraries(ngsr-fuzzer PRIVATE cairn::host)
  add_dependencies(ngsr-fuzzer cairn-ngsr)
endif()
