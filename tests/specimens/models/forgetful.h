/* Accepts a value for its parameter, and overwrites it while it initialises. */
static void overwrite(Model *m) { V(y) = V(gain) = 1; }

static const Equations equations = {.initialise = overwrite};
