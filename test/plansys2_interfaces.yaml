# Field lists of the PlanSys2 services that the bridge calls, for the tests' stand-in problem expert.
plansys2_msgs:
  msg/Param: [string name, string type, "string[] sub_types"]
  msg/Node:
    [uint8 PREDICATE = 5, uint8 node_type, uint8 expression_type, uint8 modifier_type, uint32 node_id,
     "uint32[] children", string name, "Param[] parameters", float64 value, bool negate]
  srv/AffectParam: [Param param, "---", bool success, string error_info]
  srv/AffectNode: [Node node, "---", bool success, string error_info]
  srv/GetStates: [std_msgs/Empty request, "---", bool success, "Node[] states", string error_info]
  srv/GetProblemInstances: [std_msgs/Empty request, "---", "Param[] instances", bool success, string error_info]
