# Compiles each generated library as one file, since most of the time goes into reading the same headers.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# The files of these two clash when joined.
cmake_language(DEFER CALL set_target_properties
  ${PROJECT_NAME}__rosidl_generator_c ${PROJECT_NAME}__rosidl_typesupport_introspection_cpp PROPERTIES UNITY_BUILD OFF)
# Python nodes spend no time in the C++ type support, and little in the rest, so full optimisation is not worth the wait.
set(CMAKE_C_FLAGS_RELEASE -O1)
set(CMAKE_CXX_FLAGS_RELEASE -Og)
