# How facts become PDDL. This file fits domain.pddl; copy it to map onto a domain of your own.
domain: pick_and_place

# Our predicate: the domain's. Only those listed here are written or sent.
predicates:
  on: on
  in: in
  next_to: next_to
  left_of: left_of
  right_of: right_of
  in_front_of: in_front_of
  behind: behind
  above: above
  under: under
  clear: clear
  loose: loose
  held: holding
  hand_empty: hand_empty

# The type of any label that `types` does not list. Leave it out to skip such objects.
default_type: thing

# One-place predicates that follow from the label.
traits:
  surface: &surfaces [table, dining table, desk, counter, shelf, bench, bed, couch, sofa, chair, floor]
traits_unless:
  movable: *surfaces

# The one-place predicate of whatever the facts take for a container.
container_trait: container

# Predicates without arguments that every problem starts with.
always: []
