/* Direct feedthrough, with no state. */
static int output(Model *m) {
    V(y) = V(gain) * V(u) + V(offset);
    return OK;
}

static const Equations equations = {.evaluate = output};
