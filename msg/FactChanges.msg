# Facts that became true or stopped being true, and later changes to those.

std_msgs/Header header  # As in FactArray.
uint64 epoch            # As in FactArray. A new epoch voids all earlier facts, and is announced even with no facts.
Fact[] facts            # Their new values.
