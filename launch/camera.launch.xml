<launch>
  <!-- The nodes of one camera. spatial_relations.launch.xml includes this, and declares the other arguments. -->
  <arg name="shares_outputs" default="false" description="Send to the fact_node of the namespace above"/>

  <!-- The bundled detector runs if it is asked for, or if it has anything to find. The first line defines
       nothing_to_find_ only when all three are empty; an `eval` would run the user's words as Python. -->
  <let name="nothing_to_find_$(var classes)$(var present)$(var examples)" value="true"/>
  <let name="run_detector" value="true"/>
  <let name="run_detector" value="$(var detector)" if="$(var nothing_to_find_ false)"/>
  <!-- It also finds a problem's objects, unless `detections` names the topic of another detector. -->
  <let name="no_problem_$(var problem)" value="true"/>
  <let name="topic_is_$(var detections)" value="true"/>
  <let name="finds_problem" value="$(var topic_is_detections false)"/>
  <let name="finds_problem" value="false" if="$(var no_problem_ false)"/>
  <let name="run_detector" value="true" if="$(var finds_problem)"/>

  <node pkg="spatial_relations_ros" exec="detector_node" name="detector_node" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1" if="$(var run_detector)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="config_file" value="$(var config)" type="str"/>
    <param name="launch_argument_classes" value="$(var classes)" type="str"/>
    <param name="launch_argument_present" value="$(var present)" type="str"/>
    <param name="launch_argument_domain" value="$(var domain)" type="str"/>
    <param name="launch_argument_problem" value="$(var problem)" type="str"/>
    <param name="launch_argument_mapping" value="$(var mapping)" type="str"/>
    <param name="launch_argument_user_predicates" value="$(var user_predicates)" type="str"/>
    <param name="launch_argument_examples" value="$(var examples)" type="str"/>
    <param name="launch_argument_rotation" value="$(var rotation)" type="str"/>
    <param name="shares_outputs" value="$(var shares_outputs)"/>
    <param from="$(var config)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="detections" to="$(var detections)"/>
  </node>

  <node pkg="spatial_relations_ros" exec="relation_node" name="relation_node" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="config_file" value="$(var config)" type="str"/>
    <param name="launch_argument_model" value="$(var model)" type="str"/>
    <param name="launch_argument_depth" value="$(var depth)" type="str"/>
    <param name="launch_argument_camera_info" value="$(var camera_info)" type="str"/>
    <param name="launch_argument_fixed_frame" value="$(var fixed_frame)" type="str"/>
    <param name="launch_argument_rotation" value="$(var rotation)" type="str"/>
    <param name="shares_outputs" value="$(var shares_outputs)"/>
    <param from="$(var config)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="detections" to="$(var detections)"/>
  </node>
</launch>
