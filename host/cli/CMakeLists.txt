find_package(CLI11 CONFIG REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
add_executable(cairn-cli
  arguments.cpp
  commands.cpp
  inventory.cpp
  main.cpp
  model_trial.cpp
  output.cpp
  parser.cpp
  payload_files.cpp
  snapshot_report.cpp
  scratch_store.cpp
  store.cpp
  ${commands})
set_target_properties(cairn-cli PROPERTIES OUTPUT_NAME cairn)
target_include_directories(cairn-cli SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(cairn-cli PRIVATE cairn::host Boost::headers CLI11::CLI11 ${CMAKE_DL_LIBS})
# Optimising CLI11 takes longer than building the rest, and it runs once.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)

install(TARGETS cairn-cli)
add_subdirectory(completion)
