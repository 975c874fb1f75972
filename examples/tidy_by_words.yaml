version: 1
regions:
  left_half: {box: [0, 0, 320, 480]}
rules:
  stacked ?a: (exists (?b) (and (on ?a ?b) (is ?b block)))
  top_of_stack ?a: (and (stacked ?a) (clear ?a))
  all_apart: (and (hand_empty) (forall (?a) (not (stacked ?a))))
