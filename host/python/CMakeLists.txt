if(SKBUILD OR "$ENV{CI}" STREQUAL "true")
  set(missing_tool FATAL_ERROR)
else()
  set(missing_tool NOTICE)
endif()

set(Python_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(pybind11 2.10 CONFIG QUIET)
endif()
if(NOT pybind11_FOUND)
  message(${missing_tool} "The Python module cannot be built: it needs Python 3.11 or later and pybind11 "
    "(on Debian, python3-dev and pybind11-dev)")
  return()
endif()

# A wheel holds the installation inside the package, and any other installation holds the package.
if(SKBUILD)
  set(destination .)
  set(to_libraries ${CMAKE_INSTALL_LIBDIR})
else()
  set(destination ${CMAKE_INSTALL_LIBDIR}/python/cairn)
  set(to_libraries ../..)
endif()
set(package ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/python/cairn)

Python_add_library(cairn-python MODULE WITH_SOABI src/module.cpp)
target_link_libraries(cairn-python PRIVATE cairn::host pybind11::headers)
target_compile_options(cairn-python PRIVATE $<$<CONFIG:Release>:-O2>)
set_target_properties(cairn-python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN/${to_libraries}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
install(TARGETS cairn-python LIBRARY DESTINATION ${destination})

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cairn CONFIGURE_DEPENDS cairn/*.py cairn/*.pyi cairn/py.typed)
if(NOT SKBUILD)
  list(REMOVE_ITEM sources _command.py)
endif()
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/cairn/${source} ${package}/${source} SYMBOLIC)
  install(FILES cairn/${source} DESTINATION ${destination})
endforeach()

if(CAIRN_BUILD_TESTS)
  add_subdirectory(test)
endif()
