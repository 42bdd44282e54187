"""The requests, replies and events of the API. They need no Django, so that a client can import them."""
