# Compiles each generated library as one file, since most of the time goes into reading the same headers.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# The files of these two clash when joined.
function(compile_apart)
  foreach(library generator_c typesupport_introspection_cpp)
    if(TARGET ${PROJECT_NAME}__rosidl_${library})
      set_target_properties(${PROJECT_NAME}__rosidl_${library} PROPERTIES UNITY_BUILD OFF)
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL compile_apart)
# Python nodes spend no time in the C++ type support, and little in the rest, so full optimisation is not worth the wait.
set(CMAKE_C_FLAGS_RELEASE -O1)
set(CMAKE_CXX_FLAGS_RELEASE -Og)
if(NOT PROJECT_NAME STREQUAL spatial_relations_ros)
  set(CMAKE_C_FLAGS_RELEASE -O0)
  set(CMAKE_CXX_FLAGS_RELEASE -O0)
endif()
