<launch>
  <!-- Also takes every argument of spatial_relations.launch.xml, whose camera is the first. For a third camera,
       copy this file and repeat its group. -->
  <arg name="fixed_frame" description="The tf frame in which the cameras' objects are joined"/>
  <arg name="namespace" default="/" description="Namespace of all nodes"/>
  <arg name="second_image" description="The second camera's colour topic, by its full name"/>
  <arg name="second_depth" description="Its depth topic"/>
  <arg name="second_camera_info" default="" description="Its CameraInfo topic, if that is not beside the image"/>
  <arg name="second_rotation" default="" description="Degrees clockwise that turn its image upright"/>
  <arg name="second_detections" default="detections" description="Its detector's topic"/>

  <include file="$(find-pkg-share spatial_relations_ros)/launch/spatial_relations.launch.xml"/>

  <group>
    <push-ros-namespace namespace="$(var namespace)"/>
    <include file="$(find-pkg-share spatial_relations_ros)/launch/camera.launch.xml">
      <arg name="shares_outputs" value="true"/>
      <arg name="rotation" value="$(var second_rotation)"/>
      <arg name="image" value="$(var second_image)"/>
      <arg name="depth" value="$(var second_depth)"/>
      <arg name="camera_info" value="$(var second_camera_info)"/>
      <arg name="detections" value="$(var second_detections)"/>
      <arg name="namespace" value="second"/>
    </include>
  </group>
</launch>
