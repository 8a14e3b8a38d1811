# The pkg-config files find the installation from their own place, so it can be moved.
set(pkg_config_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(modules cairn)
if(TARGET cairn::fortran)
  list(APPEND modules cairn-fortran)
endif()
foreach(module IN LISTS modules)
  configure_file(${module}.pc.in ${module}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${module}.pc DESTINATION ${pkg_config_dir})
endforeach()

install(FILES ${PROJECT_SOURCE_DIR}/configs/cairn.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/cairn)

# `./run install` puts conda-forge's libraries beside the plugins that need them. Otherwise they stay where they are.
foreach(plugin IN ITEMS cairn-s3 cairn-tiledb)
  if(TARGET ${plugin} AND CAIRN_CONDA_PREFIX)
    set_property(TARGET ${plugin} PROPERTY INSTALL_RPATH $ORIGIN/libraries/lib ${CAIRN_CONDA_PREFIX}/lib)
  endif()
endforeach()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/configs ${PROJECT_SOURCE_DIR}/examples TYPE DOC
  PATTERN test EXCLUDE PATTERN CMakeLists.txt EXCLUDE)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME cairn-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The cairn project")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian-python.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "The library, its plugins, the cairn and cairn-conformance programs,\nand what C++, C, Fortran and Python need to call it.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libexpected-dev, python3")
include(CPack)

if(COMMAND cairn_add_python_test)
  cairn_add_python_test(editors test)
endif()
