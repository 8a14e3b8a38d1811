# cairn_add_plugin(NAME SOURCE...)
#
# Builds libcairn-NAME.so, as the target cairn-NAME. It exports the entry function and nothing else, so that its
# symbols cannot collide with those of the engine or of another plugin.
function(cairn_add_plugin name)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin-exports.map)
  add_library(cairn-${name} MODULE ${ARGN})
  target_link_libraries(cairn-${name} PRIVATE cairn::sdk)
  target_link_options(cairn-${name} PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(cairn-${name} PROPERTIES
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LINK_DEPENDS ${exports})
endfunction()
