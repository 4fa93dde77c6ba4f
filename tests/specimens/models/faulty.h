/* An integrator that misbehaves in every step that ends after `fault_time`; see Fault. */
#include <unistd.h>

static int misbehave(Model *m, double time) {
    static const int statuses[] = {[4] = ERROR, FATAL, DISCARD, WARNING};
    int fault = time > V(fault_time) ? (int)V(fault) : 0;
    if (fault && fault < 9) LOG(m, ERROR, "fault %d of %s at t=%.1f", fault, "the specimen", time);
    switch (fault) {
    case 1: *(volatile int *)8 = 0;
    case 2: for (;;) sleep(1);
    case 3: exit(0);
    case 4: case 5: case 6: case 7: return statuses[fault];
    case 8: m->stop = true; m->time = time; return m->exchange ? OK : DISCARD;
    case 9: V(y) = V(der_y) = NAN; break;
    case 10: printf("chatter on stdout\n"); fprintf(stderr, "chatter on stderr\n"); break;
    case 11: fclose(fopen("dsfinal.txt", "w")); break;
    }
    return OK;
}

static int rates(Model *m) {
    V(der_y) = V(u);
    return m->exchange ? misbehave(m, m->time) : OK;
}

static int step(Model *m, double size) {
    V(y) += V(u) * size;
    return misbehave(m, m->time + size);
}

static const Equations equations = {.evaluate = rates, .step = step};
