"""Whether published predictions came true: the lists that a job keeps, and their checks."""
