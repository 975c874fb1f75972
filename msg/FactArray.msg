# The whole state.

std_msgs/Header header  # The camera's frame, and the time of this state in the clock of the image stamps.
uint64 epoch            # Changes on a restart, a reset or a jump back in time. Names mean nothing across epochs.
NamedObject[] objects   # The N objects.
Fact[] facts            # All that are or once were true, every clear, and doubtful on, in and above. Check truth.
string[] predicates     # The P predicates of truths.
uint8[] truths          # Every fact's truth: [(subject * N + object) * P + predicate]. One-place facts have object = subject.
uint32[] revisions      # Every fact's revision, in the same order.
