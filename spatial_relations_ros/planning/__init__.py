"""The facts in a planner's words."""
