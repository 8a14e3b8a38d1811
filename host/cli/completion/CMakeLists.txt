foreach(shell bash zsh fish)
  file(READ cairn.${shell} ${shell})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cairn.${shell})
endforeach()
configure_file(scripts.hpp.in completion_scripts.hpp @ONLY)
set_source_files_properties(../commands/completion.cpp TARGET_DIRECTORY cairn-cli PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

install(FILES cairn.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME cairn)
install(FILES cairn.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _cairn)
install(FILES cairn.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
