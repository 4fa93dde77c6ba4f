"""The whole car's speed on the WLTC: `python -m benchmarks.car`."""

import time

import cosim

SCENARIOS = ["wltc_-20", "wltc_-7", "wltc_23", "wltc_35"]
COUPLINGS = {"by default": {}, "held": {"coupling": "held"}}
DURATION, REPEATS = 1800, 5


def speed(scenario: cosim.LoadedScenario) -> float:
    """Simulated over CPU time, at best, with the metrics and requirements but without files."""
    best = float("inf")
    for _ in range(REPEATS):
        started = time.process_time()
        result = cosim.run(scenario, in_process=True)
        best = min(best, time.process_time() - started)
        if result.failed:
            raise cosim.SimulationError(str(result.failed[0].error))
    return DURATION / best


def main() -> None:
    """Print each scenario's speed as a multiple of real time. The aim is 10,000."""
    for name in SCENARIOS:
        speeds = {key: speed(cosim.load(name, overrides=one)) for key, one in COUPLINGS.items()}
        print(f"{name}: {', '.join(f'{value:,.0f} {key}' for key, value in speeds.items())}")


if __name__ == "__main__":
    main()
