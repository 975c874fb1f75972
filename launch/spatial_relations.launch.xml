<launch>
  <arg name="image" default="image" description="The camera's colour topic, raw or compressed"/>
  <arg name="detections" default="detections" description="The detector's topic"/>
  <arg name="classes" default="" description="Things for the bundled detector to find, as in: cup, saucer, table"/>
  <arg name="present" default="" description="Things that are there, one label for each, as in: cup, cup, table"/>
  <arg name="examples" default="" description="A folder that keeps the objects shown to it"/>
  <arg name="rotation" default="" description="Degrees clockwise that turn the image upright"/>
  <arg name="depth" default="" description="The camera's depth topic, if it has one"/>
  <arg name="camera_info" default="" description="Its CameraInfo topic, if that is not beside the image"/>
  <arg name="fixed_frame" default="" description="Remember objects in this tf frame"/>
  <arg name="grippers" default="" description="Each gripper: its std_msgs/Bool topic, or TOPIC:JOINT:LOW:HIGH"/>
  <arg name="user_predicates" default="" description="A file with your own predicates"/>
  <arg name="domain" default="" description="Your PDDL domain"/>
  <arg name="problem" default="" description="Your PDDL problem, whose objects are looked for under their names"/>
  <arg name="mapping" default="" description="A file that maps facts and labels onto a domain"/>
  <arg name="namespace" default="/" description="Namespace of all nodes"/>
  <arg name="config" default="$(find-pkg-share spatial_relations_ros)/config/default.yaml" description="Parameter file"/>
  <arg name="use_sim_time" default="false" description="Follow /clock"/>
  <arg name="model" default="" description="default, boxes or the path of a model"/>
  <arg name="detector" default="false" description="Run the bundled detector even without classes"/>
  <arg name="facts" default="true" description="Run fact_node"/>
  <arg name="bridge" default="false" description="Run plansys2_bridge"/>
  <arg name="verifier" default="false" description="Run verifier_node"/>
  <arg name="base_url" default="" description="The verifier's OpenAI-compatible endpoint"/>
  <arg name="vlm" default="" description="The model to ask there"/>
  <arg name="dds_profile" default="true" description="Let the nodes load their own Fast DDS profile"/>

  <set_env name="SPATIAL_RELATIONS_RESPAWNS" value="true"/>
  <set_env name="SPATIAL_RELATIONS_DDS_PROFILE" value="false" unless="$(var dds_profile)"/>

  <include file="$(find-pkg-share spatial_relations_ros)/launch/camera.launch.xml"/>

  <node pkg="spatial_relations_ros" exec="fact_node" name="fact_node" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1" if="$(var facts)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="launch_argument_fixed_frame" value="$(var fixed_frame)" type="str"/>
    <param name="launch_argument_grippers" value="$(var grippers)" type="str"/>
    <param name="launch_argument_domain" value="$(var domain)" type="str"/>
    <param name="launch_argument_problem" value="$(var problem)" type="str"/>
    <param name="launch_argument_mapping" value="$(var mapping)" type="str"/>
    <param name="launch_argument_user_predicates" value="$(var user_predicates)" type="str"/>
    <param name="config_file" value="$(var config)" type="str"/>
    <param from="$(var config)"/>
  </node>

  <node pkg="spatial_relations_ros" exec="verifier_node" name="verifier_node" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1" if="$(var verifier)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="launch_argument_base_url" value="$(var base_url)" type="str"/>
    <param name="launch_argument_vlm" value="$(var vlm)" type="str"/>
    <param name="launch_argument_user_predicates" value="$(var user_predicates)" type="str"/>
    <param name="config_file" value="$(var config)" type="str"/>
    <param from="$(var config)"/>
    <remap from="image" to="$(var image)"/>
  </node>

  <node pkg="spatial_relations_ros" exec="plansys2_bridge" name="plansys2_bridge" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="1" if="$(var bridge)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="launch_argument_domain" value="$(var domain)" type="str"/>
    <param name="launch_argument_problem" value="$(var problem)" type="str"/>
    <param name="launch_argument_mapping" value="$(var mapping)" type="str"/>
    <param name="launch_argument_user_predicates" value="$(var user_predicates)" type="str"/>
    <param name="config_file" value="$(var config)" type="str"/>
    <param from="$(var config)"/>
  </node>
</launch>
