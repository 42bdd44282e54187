"""One reader for each kind of file in which people keep personas. None runs or fetches what a file names."""
