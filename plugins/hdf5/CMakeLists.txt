find_package(HDF5 1.10.2 QUIET COMPONENTS C)
if(NOT HDF5_FOUND)
  message(STATUS "The hdf5 plugin is left out: it needs HDF5 1.10.2 or later (on Debian, libhdf5-dev)")
  return()
endif()

cairn_add_bundled_plugin(hdf5 driver.cpp hdf5.cpp library.cpp table_file.cpp)
target_link_libraries(cairn-hdf5 PRIVATE cairn-parts HDF5::HDF5)
# Sites keep HDF5 outside the loader's usual folders.
set_target_properties(cairn-hdf5 PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
