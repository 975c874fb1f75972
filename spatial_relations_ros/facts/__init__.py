"""Relations over time as a small, stable, consistent state, and that state as PDDL."""
