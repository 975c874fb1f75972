"""The files that bags are stored in. Each gives its topics, and their messages as bytes."""
