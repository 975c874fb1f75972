# A relation that holds in one image.

string subject_id   # SceneObject.id of the subject.
string predicate    # For example on, in or left_of.
string object_id    # SceneObject.id of the object.
float32 confidence  # Its probability.
