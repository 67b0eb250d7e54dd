"""Ghost/I3P in Python, written from spec/ alone."""
