# An object that facts speak of.

string name                        # Valid in PDDL, and never given to another object within an epoch.
bool seen                          # Whether the current image shows it.
builtin_interfaces/Time last_seen  # Stamp of the last image that did.
SceneObject sighting               # Its id, box and pose in that image.
