cairn_add_bundled_plugin(ngsr appender.cpp files.cpp flaw.cpp ngsr.cpp scanner.cpp survey.cpp)
cairn_add_plugin_test(ngsr test/faults_test.cpp test/files_test.cpp)
