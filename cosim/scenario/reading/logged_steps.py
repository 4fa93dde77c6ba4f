"""Moved to `cosim.plan.logged_steps`."""

from cosim.plan.logged_steps import steps_in

__all__ = ["steps_in"]
