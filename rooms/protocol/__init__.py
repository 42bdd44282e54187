"""The rules of a discussion, as pure functions of its set-up and its transcript: no Django, I/O, clock or chance."""
