static void begin_window(const struct feature *feature, accumulator *state)
{
    state->sum = state->squares = state->count = 0;
    if (feature->kind == MINIMUM || feature->kind == MAXIMUM || feature->kind == PEAK_TO_PEAK) {
        state->memory[0] = HALF_INFINITY;
        state->memory[1] = negate(HALF_INFINITY);
    }
}

static void track_extremes(accumulator *state, half x)
{
    if (less(x, state->memory[0])) {
        state->memory[0] = x;
    }
    if (less(state->memory[1], x)) {
        state->memory[1] = x;
    }
}

/* Two levels lie around the last window's mean. With no threshold they coincide, and a crossing counts twice. */
static void count_crossings(const struct feature *feature, accumulator *state, half x)
{
    const half previous = state->memory[0], reference = state->memory[1];
    const half levels[2] = {add(reference, feature->threshold), subtract(reference, feature->threshold)};
    const uint8_t ignored = less(previous, x) ? NEGATIVE_ZERO_CROSSINGS : POSITIVE_ZERO_CROSSINGS;
    for (int i = 0; i < 2; i++) {
        if (feature->kind != ignored && less(multiply(subtract(x, levels[i]), subtract(previous, levels[i])), 0)) {
            state->count++;
        }
    }
    state->memory[0] = x;
    state->sum = add(state->sum, x);
}

static void count_peaks(const struct feature *feature, accumulator *state, half x, bool third_or_later)
{
    const half into = subtract(state->memory[1], state->memory[0]), out = subtract(state->memory[0], x);
    const half above = feature->threshold, below = negate(above);
    if (third_or_later && feature->kind != NEGATIVE_PEAKS && less(into, below) && at_most(above, out)) {
        state->count++;
    }
    if (third_or_later && feature->kind != POSITIVE_PEAKS && at_most(above, into) && less(out, below)) {
        state->count++;
    }
    state->memory[1] = state->memory[0];
    state->memory[0] = x;
}

static void accumulate(const struct feature *feature, accumulator *state, half x, bool third_or_later)
{
    switch (feature->kind) {
    case MEAN:
        state->sum = add(state->sum, x);
        break;
    case VARIANCE:
        state->sum = add(state->sum, x);
        state->squares = add(state->squares, multiply(x, x));
        break;
    case ENERGY:
        state->squares = add(state->squares, multiply(x, x));
        break;
    case MINIMUM:
    case MAXIMUM:
    case PEAK_TO_PEAK:
        track_extremes(state, x);
        break;
    case PEAKS:
    case POSITIVE_PEAKS:
    case NEGATIVE_PEAKS:
        count_peaks(feature, state, x, third_or_later);
        break;
    default:
        count_crossings(feature, state, x);
    }
}

/* `scale` is the core's idea of 1 / window. */
static half end_window(const struct feature *feature, accumulator *state, half scale)
{
    const half mean = multiply(state->sum, scale);
    switch (feature->kind) {
    case MEAN:
        return mean;
    case VARIANCE: {
        const half variance = subtract(multiply(state->squares, scale), multiply(mean, mean));
        return less(variance, 0) ? 0 : variance;
    }
    case ENERGY:
        return state->squares;
    case MINIMUM:
        return state->memory[0];
    case MAXIMUM:
        return state->memory[1];
    case PEAK_TO_PEAK:
        return subtract(state->memory[1], state->memory[0]);
    case PEAKS:
    case POSITIVE_PEAKS:
    case NEGATIVE_PEAKS:
        return from_integer(state->count);
    default:
        state->memory[1] = mean; /* the next window's crossings are counted around it */
        return from_integer(state->count);
    }
}
