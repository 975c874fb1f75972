(define (problem swap) (:domain towers)
  (:objects Cup book - movable  r2 - robot)
  (:init (charged r2) (on-table cup))  ; The camera knows better.
  (:goal (on book cup)))
