"""The built-in kinds of sink. Each is one module in this package, with one subclass of `Sink`."""
