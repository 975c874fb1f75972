; domain.pddl with durative actions, the only kind that the executor of PlanSys2 runs up to version 2.0.11.
(define (domain pick_and_place)
  (:requirements :strips :typing :durative-actions)
  (:types thing)
  (:predicates
    (on ?a - thing ?b - thing)
    (in ?a - thing ?b - thing)
    (above ?a - thing ?b - thing)
    (under ?a - thing ?b - thing)
    (next_to ?a - thing ?b - thing)
    (left_of ?a - thing ?b - thing)
    (right_of ?a - thing ?b - thing)
    (in_front_of ?a - thing ?b - thing)
    (behind ?a - thing ?b - thing)
    (clear ?a - thing)      ; nothing is on it
    (loose ?a - thing)      ; it stands on something that was not detected
    (movable ?a - thing)
    (surface ?a - thing)    ; it has room for many things
    (container ?a - thing)
    (holding ?a - thing)
    (hand_empty))

  (:durative-action pick_up
    :parameters (?a - thing)
    :duration (= ?duration 5)
    :condition (and (at start (movable ?a)) (at start (loose ?a)) (at start (clear ?a)) (at start (hand_empty)))
    :effect (and
      (at start (not (loose ?a))) (at start (not (clear ?a))) (at start (not (hand_empty)))
      (at end (holding ?a))))

  (:durative-action put_down
    :parameters (?a - thing)
    :duration (= ?duration 5)
    :condition (and (at start (holding ?a)))
    :effect (and
      (at start (not (holding ?a)))
      (at end (loose ?a)) (at end (clear ?a)) (at end (hand_empty))))

  (:durative-action unstack
    :parameters (?a - thing ?b - thing)
    :duration (= ?duration 5)
    :condition (and (at start (movable ?a)) (at start (movable ?b)) (at start (on ?a ?b)) (at start (clear ?a)) (at start (hand_empty)))
    :effect (and
      (at start (not (on ?a ?b))) (at start (not (clear ?a))) (at start (not (hand_empty)))
      (at end (holding ?a)) (at end (clear ?b))))

  (:durative-action stack
    :parameters (?a - thing ?b - thing)
    :duration (= ?duration 5)
    :condition (and (at start (holding ?a)) (at start (movable ?b)) (at start (clear ?b)))
    :effect (and
      (at start (not (clear ?b))) (at start (not (holding ?a)))
      (at end (on ?a ?b)) (at end (clear ?a)) (at end (hand_empty))))

  (:durative-action pick_from
    :parameters (?a - thing ?b - thing)
    :duration (= ?duration 5)
    :condition (and (at start (movable ?a)) (at start (surface ?b)) (at start (on ?a ?b)) (at start (clear ?a)) (at start (hand_empty)))
    :effect (and
      (at start (not (on ?a ?b))) (at start (not (clear ?a))) (at start (not (hand_empty)))
      (at end (holding ?a))))

  (:durative-action place_on
    :parameters (?a - thing ?b - thing)
    :duration (= ?duration 5)
    :condition (and (at start (holding ?a)) (at start (surface ?b)))
    :effect (and
      (at start (not (clear ?b))) (at start (not (holding ?a)))
      (at end (on ?a ?b)) (at end (clear ?a)) (at end (hand_empty))))

  (:durative-action take_out
    :parameters (?a - thing ?b - thing)
    :duration (= ?duration 5)
    :condition (and (at start (movable ?a)) (at start (in ?a ?b)) (at start (clear ?a)) (at start (hand_empty)))
    :effect (and
      (at start (not (in ?a ?b))) (at start (not (clear ?a))) (at start (not (hand_empty)))
      (at end (holding ?a))))

  (:durative-action put_in
    :parameters (?a - thing ?b - thing)
    :duration (= ?duration 5)
    :condition (and (at start (holding ?a)) (at start (container ?b)) (at start (clear ?b)))
    :effect (and
      (at start (not (holding ?a)))
      (at end (in ?a ?b)) (at end (clear ?a)) (at end (hand_empty)))))
