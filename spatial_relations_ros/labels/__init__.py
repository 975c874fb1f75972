"""What each thing is called: the evidence for each label, the belief that follows, and the names."""
