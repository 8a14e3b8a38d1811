# find_package(cairn CONFIG) gives cairn::sdk, cairn::host and cairn_add_plugin().
include(CMakeFindDependencyMacro)
find_dependency(tl-expected CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/cairn-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/cairn-add-plugin.cmake)
