/* `beat` ticks each `period` and samples `u`, which `area` integrates; each third beat ticks
 * `third`. A `trigger` adds `amount` to `total`, and has `timer` tick 0.25 s later. */
static int rates(Model *m) {
    V(der_area) = V(sample);
    if (V(trigger)) V(total) = V(sum) + V(amount);
    return OK;
}

static void tick(Model *m) {
    if (V(beat)) V(sample) = V(u), V(third) = (int)V(beats) % 3 == 2;
    if (V(timer)) V(rang_at) = m->time;
}

static void event(Model *m) {
    V(beats) += V(beat);
    if (V(trigger)) V(sum) = V(total);
    V(armed) = V(trigger);
    V(beat) = V(trigger) = V(timer) = V(third) = 0;
}

static int interval(Model *m, int clock, double *seconds) {
    *seconds = clock == i_beat ? V(period) : 0.25;
    int news = clock == i_beat || V(armed) ? 2 : 1;
    if (clock == i_timer) V(armed) = 0;
    return news;
}

static const Equations equations = {.evaluate = rates, .event = event, .tick = tick, .interval = interval};
