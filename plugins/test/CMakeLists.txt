add_executable(faults-test
  damage_test.cpp edges_test.cpp failing_calls_test.cpp formats_test.cpp kills_test.cpp power_loss_test.cpp
  races_test.cpp
  tools/disk.cpp tools/image.cpp tools/ledger.cpp tools/model.cpp tools/mount.cpp tools/run.cpp tools/sabotage.cpp
  tools/site.cpp tools/stepper.cpp)
target_link_libraries(faults-test PRIVATE cairn-test-support cairn::host ${CMAKE_DL_LIBS})
target_include_directories(faults-test PRIVATE ..)
target_compile_options(faults-test PRIVATE -Og)
# Its own libc calls and `operator new` must be the ones that plugins find.
set_target_properties(faults-test PROPERTIES
  ENABLE_EXPORTS ON
  CXX_VISIBILITY_PRESET default
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
set_source_files_properties(tools/sabotage.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The suites try each plugin that has been built. This builds them all.
add_custom_target(fault-tests)
add_dependencies(fault-tests faults-test)
add_dependencies(faults-test cairn-file)

set(launcher)
foreach(plugin file hdf5 ngsr tiledb tiered)
  if(TARGET cairn-${plugin})
    add_dependencies(fault-tests cairn-${plugin})
    get_property(own_launcher TARGET cairn-${plugin} PROPERTY CAIRN_TEST_LAUNCHER)
    list(APPEND launcher ${own_launcher})
  endif()
endforeach()

foreach(suite power-loss ext4 failing-calls allocations full-disk damage kills races formats edges)
  add_test(NAME faults-${suite} COMMAND ${launcher} $<TARGET_FILE:faults-test> "--test-case=${suite}:*")
  # These suites bring their own disk, or need none, and run several times faster in memory.
  if(EXISTS /dev/shm AND NOT suite MATCHES "kills|ext4")
    set_tests_properties(faults-${suite} PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
  endif()
  set_tests_properties(faults-${suite} PROPERTIES LABELS faults SKIP_REGULAR_EXPRESSION "skipped: ")
endforeach()

add_executable(forgetful-engine forgetful_engine.cpp)
target_link_libraries(forgetful-engine PRIVATE cairn::host)
target_compile_options(forgetful-engine PRIVATE -O0)
set_target_properties(forgetful-engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

cairn_add_test(exit exit_test.cpp)
target_link_libraries(exit-test PRIVATE cairn::host)
target_include_directories(exit-test PRIVATE ..)
add_dependencies(exit-test forgetful-engine cairn-file)
set_target_properties(exit-test PROPERTIES CROSSCOMPILING_EMULATOR "${launcher}")

if(TARGET cairn-s3)
  get_property(launcher TARGET cairn-s3 PROPERTY CAIRN_TEST_LAUNCHER)
  add_test(NAME faults-kills-s3 COMMAND ${launcher} $<TARGET_FILE:faults-test> "--test-case=kills:*")

  add_executable(faults-s3-test damage_test.cpp tools/sabotage.cpp tools/site.cpp ../s3/test/bucket_image.cpp)
  target_link_libraries(faults-s3-test PRIVATE cairn-test-support cairn::host cairn-s3-client ${CMAKE_DL_LIBS})
  target_compile_options(faults-s3-test PRIVATE -O0)
  set_target_properties(faults-s3-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  add_dependencies(faults-s3-test cairn-s3)
  add_dependencies(fault-tests faults-s3-test)
  add_test(NAME faults-damage-s3 COMMAND ${launcher} $<TARGET_FILE:faults-s3-test>)

  set_tests_properties(faults-kills-s3 faults-damage-s3 PROPERTIES
    LABELS faults ENVIRONMENT CAIRN_FAULT_SUBJECT=s3 SKIP_RETURN_CODE 77)
endif()
