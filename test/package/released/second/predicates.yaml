version: 1
regions:
  left: {corner: [-0.5, -0.5], opposite: [-0.1, 0.5]}
asserted:
  washed: 1
questions:
  open: {ask: "Is this drawer pulled out?", labels: [drawer]}
rules:
  stacked ?a: (exists (?b) (and (on ?a ?b) (is ?b block)))
