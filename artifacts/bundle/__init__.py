"""A session as files: to read, to commit, or to import on another installation."""
