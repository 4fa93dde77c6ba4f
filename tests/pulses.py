"""FMUs that give a pulse between two events, and one that adds it up."""

from coupled import model
from specimens import specimen
from specimens.catalogue import each

SUM = model("u", step="y += size * u", y=0)
EARLY_RETURN = {"hasEventMode": "true", "mightReturnEarlyFromDoStep": "true"}
BY_TIME = """V(u) = m->time >= V(start) && m->time < V(end);
    m->next_event = V(u) ? V(end) : m->time < V(start) ? V(start) : INFINITY"""
BY_STATE = "V(u) = V(x) > V(start) && V(x) < V(end)"
CROSSING = "V(indicator) = V(x) - (V(u) || V(x) > V(end) + 1e-3 ? V(end) : V(start))"


def source(event, rates="V(indicator) = 1", version=2, kind="model_exchange", **options):
    ports = [*each("output", "u"), *each("local", "x", "der_x", "indicator")]
    ports += each("parameter", start=10.2, end=10.7)
    equations = f"""
        static int rates(Model *m) {{ V(der_x) = 1; {rates}; return OK; }}
        static void event(Model *m) {{ {event}; }}
        static const Equations equations = {{.evaluate = rates, .event = event}};"""
    return specimen("pulse", version, kind, ports=ports, equations=equations, **options)


SOURCES = {
    "time events": source(BY_TIME),
    "state events": source(BY_STATE, CROSSING),
    "event mode": source(BY_TIME, version=3, kind="co_simulation", capabilities=EARLY_RETURN),
    "early return": source(BY_STATE, CROSSING, 3, "co_simulation", capabilities=EARLY_RETURN),
}
