# Both heads are joined. They go on to learn things that only line up, towers, floors and seats, among scraps and with few labels.
extends: first_head.yaml
options: {heads: 2}
warm_start: [$WORK/runs/first_head, $WORK/runs/second_head]
data:
  - {path: $WORK/rendered, share: 0.18, held_out: 0.03}
  - {path: $WORK/hard, share: 0.07, held_out: 0.02}
  - {path: $WORK/handling, share: 0.22, held_out: 0.03}
  - {path: $WORK/lineups, share: 0.28, held_out: 0.02}
  - {path: $REAL_LABELS, images: $REAL_IMAGES, share: 0.18, views: 4, calibrates: [on, in, above]}
  - {path: $WORK/found.jsonl, images: $REAL_IMAGES, share: 0.07, views: 2}
augmentation: {crop: 0.7, flip: true, colour: 0.3, degrade: true, box_noise: 0.08, box_errors: 0.04, drop: 0.08,
  drop_arms: 0.7, drop_words: 0.6, scraps: 0.08}
lifted_weight: 12
lined_up_weight: 2
epochs: 5
learning_rate: 0.0005
kept_change: 0.5  # All of it does better on rendered line-ups, and worse on real frames.
seed: 3
