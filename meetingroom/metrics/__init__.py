"""`/metrics`, for Prometheus. Every figure comes from the database, so any node gives those of the whole cluster."""
