/* Each state is a sum of first-order lags. The memory holds the states, and then the lags in use. */

#define MEMORY (STATES + LAGS)

static void begin(const double *states, double *memory) {
    memcpy(memory, states, STATES * sizeof(double));
    for (int lag = 0; lag < LAGS; lag++) {
        double value = start_offset[lag];
        for (int at = start_from[lag]; at < start_from[lag + 1]; at++) {
            value += start_weight[at] * states[start_column[at]];
        }
        memory[STATES + lag] = value;
    }
}

static void advance(const double *memory, const double *inputs, double *next) {
    double factors[2 + 2 * INPUTS], drives[DRIVES], shares[RATES];
    factors[0] = 1;
    for (int i = 0; i < INPUTS; i++) {
        factors[1 + i] = inputs[i];
        factors[1 + INPUTS + i] = (inputs[i] < 0 ? 0 : inputs[i] > 1 ? 1 : inputs[i]) - 0.5;
    }
    double flow = factors[1 + INPUTS + GATE] + 0.5;
    factors[1 + 2 * INPUTS] = flow / (flow + LEAK);
    for (int i = 0; i < DRIVES; i++) drives[i] = factors[first_factor[i]] * factors[second_factor[i]];
    for (int i = 0; i < RATES; i++) shares[i] = -expm1(-rate[i] * (gated[i] ? flow + LEAK : 1));

    memset(next, 0, STATES * sizeof(double));
    for (int lag = 0; lag < LAGS; lag++) {
        double target = 0, value = memory[STATES + lag];
        for (int at = drive_from[lag]; at < drive_from[lag + 1]; at++) {
            target += drive_weight[at] * drives[drive_column[at]];
        }
        value += shares[lag_rate[lag]] * (target - value);
        if (fabs(value) < 1e-200) value = 0; /* a decay into subnormal numbers would be slow */
        next[STATES + lag] = value;
        next[lag_state[lag]] += value;
    }
}
