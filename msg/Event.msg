# Something that happened to an object.

std_msgs/Header header  # As in FactArray.
uint64 epoch            # As in FactArray.
string kind             # found, picked, placed, released (let go, and not seen to rest on anything) or lost.
string subject          # The object's name.
string predicate        # For placed: on or in.
string object           # For placed: what it rests on or in.
