add_library(faulty-model MODULE faulty_model.c)
target_include_directories(faulty-model PRIVATE ${PROJECT_SOURCE_DIR}/host/src)
set_target_properties(faulty-model PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

cairn_add_test(snapshots
  bmi_check_test.cpp
  commands_test.cpp
  coordinator_test.cpp
  engine.cpp
  random_kills_test.cpp
  retention_test.cpp
  scenarios_test.cpp)
target_link_libraries(snapshots-test PRIVATE cairn::host cairn-process-group)
target_compile_definitions(snapshots-test PRIVATE
  SQLITE_PLUGIN="$<TARGET_FILE:cairn-sqlite>"
  FAULTY_MODEL="$<TARGET_FILE:faulty-model>"
  BUCKET_MODEL="$<TARGET_FILE:bucket>")
add_dependencies(snapshots-test faulty-model bucket cairn-cli cairn-demo cairn-file cairn-memory cairn-ngsr cairn-sqlite)
