# Parameters of every node. The commented lines show the defaults; docs/nodes.md lists them all.
# `spatial-relations replay --config` reads this file too. A launch argument that you type wins over it.
# It is for `config:=` only: `ros2 param load` may apply every section to the one node that it is given.
# Quote "on" in lists: ROS reads the bare word as a boolean.

/**/relation_node:
  ros__parameters:
    pairing: stamp            # or latest, if the detector does not copy the image's header
    # device: auto            # cpu, cuda or cuda:N
    # threads: 0              # CPU threads for the model; 0 takes up to four
    # backbone: ""            # a folder with the backbone, for a robot with no network
    # rotation: 0             # degrees clockwise that turn the image upright
    # box_mapping: none       # stretch, letterbox, letterbox_top_left, centre_crop or normalised
    # detector_width: 640     # the detector's input size, for box_mapping
    # detector_height: 640
    # class_names: ""         # a file that names numeric classes
    # trust_ids: true         # false if the detector puts the class in `id`
    # min_score: 0.0
    # max_objects: 32
    # fixed_frame: ""         # a tf frame, such as odom, in which objects get places; give fact_node the same
    # For example:
    # exclude_classes: [person]
    # predicates: ["on", "in", "above"]
    # thresholds:
    #   "on": 0.6

/**/fact_node:
  ros__parameters:
    memory: 10.0              # seconds for which a hidden object keeps its facts
    # settle_time: 0.55       # seconds of clear evidence that change a fact
    # name_prefix: ""         # to keep several cameras apart
    # mapping: ""             # onto your own PDDL domain; see mapping.yaml
    # user_predicates: ""     # your own rules, regions, assertions and questions
    # grippers: [""]          # each a std_msgs/Bool topic, or TOPIC:JOINT:LOW:HIGH
    # overrule: false         # let the verifier overturn even clear facts

/**/verifier_node:
  ros__parameters:
    requests_per_minute: 6
    # method: combined
    # predicates: ["on", "in"]

/**/plansys2_bridge:
  ros__parameters:
    continuous: false         # sync on request only
    # mapping: ""

/**/detector_node:
  ros__parameters:
    min_score: 0.7            # for a detector with fixed classes
    # min_confidence: 0.7     # how sure it must be of one of your classes
    # For example:
    # classes: [cup, saucer, table]
    # present: [cup, cup, saucer]   # what is known to be there, once for each thing
