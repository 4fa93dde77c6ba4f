"""Any scenario as a Gymnasium environment. Importing this registers it as ``cosim/Env-v0``."""

from cosim.errors import require_extra

require_extra("gym", "gymnasium", "cosim.gym")

from cosim.gym.environment import Env  # noqa: E402

__all__ = ["Env"]
