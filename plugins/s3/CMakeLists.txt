# Not through the SDK's CMake package, which would put the whole environment on the search path of other targets.
find_path(CAIRN_AWS_INCLUDE_DIR aws/s3/S3Client.h HINTS ${CAIRN_CONDA_PREFIX}/include)
set(aws_libraries)
foreach(name aws-cpp-sdk-s3 aws-cpp-sdk-core aws-crt-cpp)
  find_library(CAIRN_LIBRARY_${name} ${name} HINTS ${CAIRN_CONDA_PREFIX}/lib)
  list(APPEND aws_libraries ${CAIRN_LIBRARY_${name}})
endforeach()
if(NOT CAIRN_AWS_INCLUDE_DIR OR aws_libraries MATCHES NOTFOUND)
  message(NOTICE "The s3 plugin is left out: it needs the AWS SDK, which ./run gets from conda-forge (see docs/s3.md)")
  return()
endif()

add_library(cairn-s3-client STATIC bucket.cpp connection.cpp sdk.cpp)
target_include_directories(cairn-s3-client SYSTEM PRIVATE ${CAIRN_AWS_INCLUDE_DIR})
# As flags, since CMake would warn that the environment's zstd and LZ4 may stand in for the system's. They may.
cmake_path(GET CAIRN_LIBRARY_aws-cpp-sdk-s3 PARENT_PATH aws_folder)
list(TRANSFORM aws_libraries PREPEND -Wl,)
target_link_libraries(cairn-s3-client PUBLIC cairn-segment PRIVATE ${aws_libraries})
target_link_options(cairn-s3-client INTERFACE LINKER:-rpath,${aws_folder})
# Its time goes to the SDK and the network.
target_compile_options(cairn-s3-client PRIVATE -O1)

cairn_add_bundled_plugin(s3 foresight.cpp object_draft.cpp prefix.cpp range_cache.cpp s3_backend.cpp)
target_link_libraries(cairn-s3 PRIVATE cairn-s3-client)
set_target_properties(cairn-s3-client cairn-s3 PROPERTIES UNITY_BUILD ON)

if(CAIRN_BUILD_TESTS)
  add_subdirectory(test)
endif()
