"""The old way in, until its one caller has moved."""

from types import SimpleNamespace
from typing import Any

from cosim.simulation.live import Live


def simulate(layout: Any, memory: Any, note: Any, observe: Any) -> None:
    """Run a job from start to end."""
    live = Live(layout, memory, keep_trace=True)
    try:
        live.start()
        live._scorer = SimpleNamespace(observe=observe, finish=lambda: None)  # type: ignore[assignment]
        live.scheduler.advance(live.scheduler.end)
        live.finish()
    finally:
        live.close()
        for text in live.notes:
            note(text)
