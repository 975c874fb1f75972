; Pick and place with one hand. It needs no negative preconditions, and no detected table.
; `unstack` assumes that its support carried one thing, so plan again after each move where plates hold several.
(define (domain pick_and_place)
  (:requirements :strips :typing)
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

  (:action pick_up
    :parameters (?a - thing)
    :precondition (and (movable ?a) (loose ?a) (clear ?a) (hand_empty))
    :effect (and (holding ?a) (not (loose ?a)) (not (clear ?a)) (not (hand_empty))))

  (:action put_down
    :parameters (?a - thing)
    :precondition (holding ?a)
    :effect (and (loose ?a) (clear ?a) (hand_empty) (not (holding ?a))))

  (:action unstack
    :parameters (?a - thing ?b - thing)
    :precondition (and (movable ?a) (movable ?b) (on ?a ?b) (clear ?a) (hand_empty))
    :effect (and (holding ?a) (clear ?b) (not (on ?a ?b)) (not (clear ?a)) (not (hand_empty))))

  (:action stack
    :parameters (?a - thing ?b - thing)
    :precondition (and (holding ?a) (movable ?b) (clear ?b))
    :effect (and (on ?a ?b) (clear ?a) (hand_empty) (not (clear ?b)) (not (holding ?a))))

  (:action pick_from
    :parameters (?a - thing ?b - thing)
    :precondition (and (movable ?a) (surface ?b) (on ?a ?b) (clear ?a) (hand_empty))
    :effect (and (holding ?a) (not (on ?a ?b)) (not (clear ?a)) (not (hand_empty))))

  (:action place_on
    :parameters (?a - thing ?b - thing)
    :precondition (and (holding ?a) (surface ?b))
    :effect (and (on ?a ?b) (clear ?a) (hand_empty) (not (clear ?b)) (not (holding ?a))))

  (:action take_out
    :parameters (?a - thing ?b - thing)
    :precondition (and (movable ?a) (in ?a ?b) (clear ?a) (hand_empty))
    :effect (and (holding ?a) (not (in ?a ?b)) (not (clear ?a)) (not (hand_empty))))

  (:action put_in
    :parameters (?a - thing ?b - thing)
    :precondition (and (holding ?a) (container ?b) (clear ?b))
    :effect (and (in ?a ?b) (clear ?a) (hand_empty) (not (holding ?a)))))
