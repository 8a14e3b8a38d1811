# Run by CPack on the staged files: puts lib/python on the path of Debian's Python.
set(libraries ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/lib)
if(CPACK_GENERATOR STREQUAL DEB AND EXISTS ${libraries}/python)
  file(WRITE ${libraries}/python3/dist-packages/cairn.pth "../../python\n")
endif()
