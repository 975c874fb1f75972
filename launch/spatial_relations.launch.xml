<launch>
  <arg name="image" default="image" description="The camera's colour topic, raw or compressed"/>
  <arg name="detections" default="detections" description="The detector's topic"/>
  <arg name="namespace" default="/" description="Namespace of all nodes"/>
  <arg name="config" default="$(find-pkg-share spatial_relations_ros)/config/default.yaml" description="Parameter file"/>
  <arg name="use_sim_time" default="false" description="Follow /clock"/>
  <arg name="model" default="default" description="default, boxes or the path of a model"/>
  <arg name="detector" default="false" description="Also run the bundled detector"/>
  <arg name="facts" default="true" description="Run fact_node"/>
  <arg name="bridge" default="false" description="Run plansys2_bridge"/>
  <arg name="verifier" default="false" description="Run verifier_node"/>
  <arg name="base_url" default="" description="The verifier's OpenAI-compatible endpoint"/>
  <arg name="vlm" default="" description="The model to ask there"/>

  <node pkg="spatial_relations_ros" exec="detector_node" name="detector_node" namespace="$(var namespace)" output="screen" if="$(var detector)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param from="$(var config)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="detections" to="$(var detections)"/>
  </node>

  <node pkg="spatial_relations_ros" exec="relation_node" name="relation_node" namespace="$(var namespace)" output="screen">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="model" value="$(var model)"/>
    <param from="$(var config)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="detections" to="$(var detections)"/>
  </node>

  <node pkg="spatial_relations_ros" exec="fact_node" name="fact_node" namespace="$(var namespace)" output="screen" if="$(var facts)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param from="$(var config)"/>
  </node>

  <node pkg="spatial_relations_ros" exec="verifier_node" name="verifier_node" namespace="$(var namespace)" output="screen" if="$(var verifier)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="base_url" value="$(var base_url)" type="str"/>
    <param name="vlm" value="$(var vlm)" type="str"/>
    <param from="$(var config)"/>
    <remap from="image" to="$(var image)"/>
  </node>

  <node pkg="spatial_relations_ros" exec="plansys2_bridge" name="plansys2_bridge" namespace="$(var namespace)" output="screen" if="$(var bridge)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param from="$(var config)"/>
  </node>
</launch>
