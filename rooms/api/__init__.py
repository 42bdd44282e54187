"""The REST routes. Each authorises, calls an action and serialises."""
