"""Model-predictive control of a heat pump, with a model that is learned through its ports."""

from .controller import Mpc

__all__ = ["Mpc"]
