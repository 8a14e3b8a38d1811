# cairn_add_bundled_plugin(NAME SOURCE...): a plugin that is installed with the host.
function(cairn_add_bundled_plugin name)
  cairn_add_plugin(${name} ${ARGN})
  target_link_libraries(cairn-${name} PRIVATE cairn-common)
  set_target_properties(cairn-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CAIRN_PLUGIN_DIR})
  install(TARGETS cairn-${name} LIBRARY DESTINATION ${CAIRN_PLUGIN_DIR})
endfunction()

add_custom_target(plugin-tests)

# cairn_add_plugin_test(NAME SOURCE...): a test that loads the plugin NAME through the host.
function(cairn_add_plugin_test name)
  if(CAIRN_BUILD_TESTS)
    cairn_add_test(${name} ${ARGN})
    target_include_directories(${name}-test PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
    target_link_libraries(${name}-test PRIVATE cairn::host)
    add_dependencies(${name}-test cairn-${name})
    add_dependencies(plugin-tests ${name}-test)
  endif()
endfunction()

# Only the plugins that need it look here, so that its headers and libraries reach no other target.
set(CAIRN_CONDA_PREFIX "" CACHE PATH "A conda environment that has TileDB and the AWS SDK")

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

add_subdirectory(common)
add_subdirectory(file)
add_subdirectory(memory)
add_subdirectory(ngsr)
add_subdirectory(hdf5)
add_subdirectory(tiledb)
add_subdirectory(s3)
add_subdirectory(tiered)
if(CAIRN_BUILD_TESTS)
  add_subdirectory(test)
endif()
