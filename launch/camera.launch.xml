<launch>
  <!-- The nodes of one camera. spatial_relations.launch.xml includes this, and declares the other arguments. -->
  <arg name="relations" default="relations" description="Where the relations go"/>
  <arg name="views" default="views" description="Where the views go"/>
  <arg name="facts_topic" default="facts" description="Where the overlay takes its names from"/>

  <!-- The bundled detector runs if it is asked for, or if there are classes. The first line defines no_classes_
       only when classes is empty; an `eval` would run the user's words as Python. -->
  <let name="no_classes_$(var classes)" value="true"/>
  <let name="run_detector" value="true"/>
  <let name="run_detector" value="$(var detector)" if="$(var no_classes_ false)"/>

  <node pkg="spatial_relations_ros" exec="detector_node" name="detector_node" namespace="$(var namespace)" output="screen" if="$(var run_detector)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="config_file" value="$(var config)" type="str"/>
    <param name="classes" value="$(var classes)" type="str"/>
    <param name="examples" value="$(var examples)" type="str"/>
    <param from="$(var config)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="detections" to="$(var detections)"/>
  </node>

  <node pkg="spatial_relations_ros" exec="relation_node" name="relation_node" namespace="$(var namespace)" output="screen">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="config_file" value="$(var config)" type="str"/>
    <param name="model" value="$(var model)"/>
    <param name="depth" value="$(var depth)" type="str"/>
    <param name="camera_info" value="$(var camera_info)" type="str"/>
    <param name="fixed_frame" value="$(var fixed_frame)" type="str"/>
    <param from="$(var config)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="detections" to="$(var detections)"/>
    <remap from="relations" to="$(var relations)"/>
    <remap from="views" to="$(var views)"/>
    <remap from="facts" to="$(var facts_topic)"/>
  </node>
</launch>
