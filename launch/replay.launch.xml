<launch>
  <!-- Also takes every argument of spatial_relations.launch.xml. -->
  <arg name="bag" description="The bag to play"/>
  <arg name="rate" default="1.0" description="Playback speed"/>
  <arg name="delay" default="5" description="Seconds for the model to load before the bag starts"/>

  <include file="$(find-pkg-share spatial_relations_ros)/launch/spatial_relations.launch.xml">
    <arg name="use_sim_time" value="true"/>
  </include>

  <!-- Outputs that the bag itself recorded are moved aside, so that they do not mix with the new ones. -->
  <executable output="screen" cmd="ros2 bag play $(var bag) --clock 100 --rate $(var rate) --delay $(var delay) --remap /relations:=/recorded/relations /camera_views:=/recorded/camera_views /detector_views:=/recorded/detector_views /events:=/recorded/events /objects:=/recorded/objects /markers:=/recorded/markers /facts:=/recorded/facts /fact_changes:=/recorded/fact_changes /overlay:=/recorded/overlay /verdicts:=/recorded/verdicts"/>
</launch>
