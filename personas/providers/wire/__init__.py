"""One adapter per wire protocol. Each turns a request into a stream of `Part`s, and lists models."""
