/* Many states: heat flows along a rod of unit length, whose left end is held at `u` and whose
 * right end is held at 0. Its STATES cells lie side by side in memory, from `cell1` on. */
static int rates(Model *m) {
    const double *cell = &V(cell1), rate = V(diffusivity) * (STATES + 1) * (STATES + 1);
    for (int n = 0; n < STATES; n++) {
        double left = n ? cell[n - 1] : V(u), right = n < STATES - 1 ? cell[n + 1] : 0;
        (&V(der_cell1))[n] = rate * (left - 2 * cell[n] + right);
    }
    V(near) = cell[STATES / 10];
    V(middle) = cell[STATES / 2];
    return OK;
}

static const Equations equations = {.evaluate = rates};
