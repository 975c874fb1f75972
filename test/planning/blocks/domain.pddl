; Towers of blocks, with a robot as an argument and a predicate that no camera sees.
(define (domain Towers)
  (:requirements :strips :typing)
  (:types robot movable - object  block - movable)
  (:predicates (On ?x ?y - movable) (on-table ?x - movable) (clear ?x - movable)
               (holding ?r - robot ?x - movable) (arm-empty ?r - robot) (charged ?r - robot))
  (:action pick-up
    :parameters (?r - robot ?x - movable)
    :precondition (and (charged ?r) (clear ?x) (on-table ?x) (arm-empty ?r))
    :effect (and (holding ?r ?x) (not (on-table ?x)) (not (clear ?x)) (not (arm-empty ?r))))
  (:action put-down
    :parameters (?r - robot ?x - movable)
    :precondition (holding ?r ?x)
    :effect (and (on-table ?x) (clear ?x) (arm-empty ?r) (not (holding ?r ?x))))
  (:action stack
    :parameters (?r - robot ?x ?y - movable)
    :precondition (and (holding ?r ?x) (clear ?y))
    :effect (and (on ?x ?y) (clear ?x) (arm-empty ?r) (not (clear ?y)) (not (holding ?r ?x))))
  (:action unstack
    :parameters (?r - robot ?x ?y - movable)
    :precondition (and (charged ?r) (on ?x ?y) (clear ?x) (arm-empty ?r))
    :effect (and (holding ?r ?x) (clear ?y) (not (on ?x ?y)) (not (clear ?x)) (not (arm-empty ?r)))))
