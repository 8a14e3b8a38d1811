set(modules ${CMAKE_INSTALL_INCLUDEDIR}/cairn/fortran)

add_library(cairn-fortran STATIC cairn_c.f90 cairn.F90)
add_library(cairn::fortran ALIAS cairn-fortran)
set_target_properties(cairn-fortran PROPERTIES
  EXPORT_NAME fortran
  Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/${modules})
target_include_directories(cairn-fortran INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/${modules}>
  $<INSTALL_INTERFACE:${modules}>)
target_link_libraries(cairn-fortran PUBLIC cairn::host)

install(TARGETS cairn-fortran EXPORT cairn-targets)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${modules}/ DESTINATION ${modules})
# Only the compiler that made a .mod file can read it, so the others get the source.
install(FILES cairn_c.f90 cairn.F90 arrays.inc DESTINATION ${CMAKE_INSTALL_DATADIR}/cairn/fortran)

if(CAIRN_BUILD_TESTS)
  add_executable(fortran-test test/fortran_test.f90)
  target_link_libraries(fortran-test PRIVATE cairn::fortran)
  set_target_properties(fortran-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  add_test(NAME fortran COMMAND sh -c [[cd "$(mktemp -d)" && trap 'rm -r "$PWD"' EXIT && "$0"]] $<TARGET_FILE:fortran-test>)
endif()
