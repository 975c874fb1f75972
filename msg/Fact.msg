# What is believed about one relation between named objects.

uint8 IS_UNKNOWN = 0  # Not seen, or not for too long. This is neither true nor false.
uint8 IS_TRUE = 1     # It holds.
uint8 IS_FALSE = 2    # It does not hold.

string subject                     # A name such as cup_1; empty for hand_empty.
string predicate                   # A relation, clear, loose, held, hand_empty, or one of your own.
string object                      # A name or a region; empty if the predicate takes none.
uint8 truth                        # IS_UNKNOWN, IS_TRUE or IS_FALSE.
float32 confidence                 # Recent mean probability that the relation holds.
builtin_interfaces/Time since      # When truth last changed.
builtin_interfaces/Time last_seen  # Stamp of the last image that showed these objects; zero if none did.
bool seen                          # Whether the current image shows them. If not, truth is remembered.
uint32 revision                    # Grows whenever evidence, age or an edit changes truth.
uint8 verdict                      # Verdict.NONE, CONFIRMED, REJECTED or UNVERIFIED, for this revision.
string verdict_reason              # Why.
bool overruled                     # Whether truth follows the verdict against the evidence.
