find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)

add_executable(cairn-conformance
  checks/damage.cpp
  checks/durability.cpp
  checks/handles.cpp
  checks/listing.cpp
  checks/maintenance.cpp
  checks/model.cpp
  checks/readers.cpp
  checks/records.cpp
  checks/store.cpp
  checks/table.cpp
  harness/board.cpp
  harness/expect.cpp
  harness/faults.cpp
  harness/process.cpp
  harness/show.cpp
  harness/subject.cpp
  harness/traced.cpp
  harness/trial.cpp
  runner/main.cpp
  runner/report.cpp
  runner/supervisor.cpp)
add_executable(cairn::conformance ALIAS cairn-conformance)
set_target_properties(cairn-conformance PROPERTIES EXPORT_NAME conformance)
target_include_directories(cairn-conformance PRIVATE .)
target_link_libraries(cairn-conformance PRIVATE cairn::host CLI11::CLI11 fmt::fmt Threads::Threads)
# Its time goes to the plugin and the kernel, so only the making of payloads is worth optimising.
target_compile_options(cairn-conformance PRIVATE -O0)
set_source_files_properties(harness/expect.cpp PROPERTIES COMPILE_OPTIONS -O1)
install(TARGETS cairn-conformance EXPORT cairn-targets)

if(CAIRN_BUILD_TESTS)
  add_subdirectory(test)
endif()
