"""The reversible circuit's speed beside the rig's: `python -m benchmarks.circuit`."""

import time

import cosim

REPEATS = 15


def main() -> None:
    """Print the best CPU time of each plant's cold start under `rule`, as a multiple."""
    scenarios = {
        plant: cosim.load({"extends": "cold_start_-20", "plant": plant}, controllers="rule")
        for plant in ("co2_heat_pump", "co2_circuit")
    }
    best = dict.fromkeys(scenarios, float("inf"))
    for _ in range(REPEATS):
        for plant, scenario in scenarios.items():
            started = time.process_time()
            cosim.run(scenario, in_process=True)
            best[plant] = min(best[plant], time.process_time() - started)
    for plant, seconds in best.items():
        relative = seconds / best["co2_heat_pump"]
        print(f"{plant}: {1800 / seconds:,.0f} times real time, {relative:.2f} of the rig's time")


if __name__ == "__main__":
    main()
