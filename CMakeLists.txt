cmake_minimum_required(VERSION 3.12)
project(spatial_relations_ros)

# colcon names no build type, which would leave every subscriber with unoptimised message code.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(message_dependencies action_msgs builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ament_cmake ament_cmake_python rosidl_default_generators ${message_dependencies})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_dependencies})

# Some builds of the generator export NumPy's headers, which CMake refuses when NumPy is in a .venv of this checkout.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  get_target_property(headers ${PROJECT_NAME}__rosidl_generator_py INTERFACE_INCLUDE_DIRECTORIES)
endif()
if(headers)
  list(FILTER headers EXCLUDE REGEX "/numpy/")
  set_target_properties(${PROJECT_NAME}__rosidl_generator_py PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${headers}")
endif()

# ament_python_install_package would clash with the generated package of the same name, so ours is copied into it.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_dir}/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config msg resource DESTINATION ${python_dir}/${PROJECT_NAME}/share)
install(DIRECTORY examples/demo DESTINATION ${python_dir}/${PROJECT_NAME}/share/examples)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})

foreach(node relation_node fact_node verifier_node plansys2_bridge detector_node)
  install(PROGRAMS scripts/run_node DESTINATION lib/${PROJECT_NAME} RENAME ${node})
endforeach()
install(PROGRAMS scripts/spatial-relations DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/spatial-relations DESTINATION bin)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
