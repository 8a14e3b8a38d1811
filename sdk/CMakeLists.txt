find_package(tl-expected CONFIG REQUIRED GLOBAL)

add_library(cairn-sdk INTERFACE)
add_library(cairn::sdk ALIAS cairn-sdk)
set_target_properties(cairn-sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(cairn-sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(cairn-sdk INTERFACE cxx_std_20)
target_link_libraries(cairn-sdk INTERFACE tl::expected)

include(cmake/cairn-add-plugin.cmake)

install(TARGETS cairn-sdk EXPORT cairn-targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES cmake/cairn-add-plugin.cmake cmake/plugin-exports.map DESTINATION ${CAIRN_PACKAGE_DIR})
install(DIRECTORY template/ DESTINATION ${CAIRN_TEMPLATE_DIR})

if(CAIRN_BUILD_TESTS)
  add_subdirectory(test)
endif()
