/* Dense layers give x[t+1] from x[t], u[t] and x[t-1]. The memory holds x[t], and then x[t-1]. */

#define MEMORY (2 * STATES)

static void begin(const double *states, double *memory) {
    for (int i = 0; i < STATES; i++) memory[i] = memory[STATES + i] = states[i];
}

static void advance(const double *memory, const double *inputs, double *next) {
    double before[WIDEST], after[WIDEST];
    const double *weight = weights, *bias = biases;
    for (int i = 0; i < STATES; i++) {
        before[i] = next[STATES + i] = memory[i];
        before[STATES + INPUTS + i] = memory[STATES + i];
    }
    for (int i = 0; i < INPUTS; i++) before[STATES + i] = inputs[i] * input_varies[i];

    for (int layer = 0; layer < LAYERS; layer++) {
        int width = widths[layer + 1];
        for (int to = 0; to < width; to++) after[to] = *bias++;
        for (int from = 0; from < widths[layer]; from++) {
            for (int to = 0; to < width; to++) after[to] += before[from] * *weight++;
        }
        for (int to = 0; to < width && layer < LAYERS - 1; to++) {
            before[to] = TANH ? tanh(after[to]) : fmax(after[to], 0);
        }
    }
    memcpy(next, after, STATES * sizeof(double));
}
