find_package(Boost 1.81 CONFIG REQUIRED)

add_library(cairn-host SHARED
  c/coordinator.cpp
  c/store.cpp
  src/backend_config.cpp
  src/config.cpp
  src/coordinator.cpp
  src/json.cpp
  src/loader.cpp
  src/log.cpp
  src/names.cpp
  src/open.cpp
  src/paths.cpp
  src/quantity.cpp
  src/setting.cpp
  src/snapshot_config.cpp)
add_library(cairn::host ALIAS cairn-host)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/cmake/host-exports.map)
set_target_properties(cairn-host PROPERTIES
  OUTPUT_NAME cairn
  EXPORT_NAME host
  VERSION ${PROJECT_VERSION}
  # Before 1.0, each minor release may change the C++ surface.
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS ${exports})
target_include_directories(cairn-host PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(cairn-host PRIVATE BOOST_DLL_USE_STD_FS)
target_link_libraries(cairn-host PUBLIC cairn::sdk PRIVATE Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(cairn-host PRIVATE "LINKER:--version-script=${exports}")

install(TARGETS cairn-host EXPORT cairn-targets)
install(DIRECTORY include/ TYPE INCLUDE)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(cairn-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT cairn-targets NAMESPACE cairn:: DESTINATION ${CAIRN_PACKAGE_DIR})
install(FILES cmake/cairn-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/cairn-config-version.cmake
  DESTINATION ${CAIRN_PACKAGE_DIR})

add_subdirectory(cli)
if(CAIRN_FORTRAN)
  add_subdirectory(fortran)
endif()
if(CAIRN_PYTHON)
  add_subdirectory(python)
endif()

if(CAIRN_BUILD_TESTS)
  add_subdirectory(c/test)
  add_subdirectory(test)
endif()
