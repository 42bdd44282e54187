"""Every write, as a plain function. Callers get their rows from `rooms.access`, which is what authorises them."""
