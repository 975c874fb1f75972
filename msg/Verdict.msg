# A vision-language model's opinion on whether one relation holds.

uint8 NONE = 0        # Nobody was asked.
uint8 CONFIRMED = 1   # It says that the relation holds.
uint8 REJECTED = 2    # It says that the relation does not hold.
uint8 UNVERIFIED = 3  # No usable answer.

std_msgs/Header header  # Of the image that it was shown.
string subject          # As in Fact.
string predicate        # As in Fact.
string object           # As in Fact.
uint64 epoch            # FactArray.epoch when it was asked.
uint32 revision         # Fact.revision when it was asked.
uint8 verdict           # CONFIRMED, REJECTED or UNVERIFIED.
string reason           # One line.
string reasoning        # The whole reply.
