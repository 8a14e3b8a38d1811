add_subdirectory(demo)
add_subdirectory(languages)
add_subdirectory(mpi)
