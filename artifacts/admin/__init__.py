"""The app's admin pages."""

from artifacts.admin import deliveries, forges

__all__ = ["deliveries", "forges"]
