#include "device/prediction.h"

#include "core/context.h"

static constexpr int INITIAL_ITERATIONS = 6;
// A prediction that is too low costs a replay, which takes as long as about this many idle
// iterations.
static constexpr int IDLE_ITERATIONS_PER_REPLAY = 32;

RnPrediction *rn_find_prediction(RnPredictor *predictor, uint64_t key) {
    for (int k = 0; k < RN_PREDICTION_COUNT; k++)
        if (predictor->items[k].key == key && predictor->items[k].iterations)
            return &predictor->items[k];
    RnPrediction *prediction = &predictor->items[predictor->oldest];
    predictor->oldest = (predictor->oldest + 1) % RN_PREDICTION_COUNT;
    *prediction = (RnPrediction){.key = key, .iterations = INITIAL_ITERATIONS};
    return prediction;
}

// It rises at once, and falls when the idle iterations have cost as much as a replay would.
void rn_update_prediction(RnPrediction *prediction, int iterations) {
    prediction->recent_maximum = rn_max_int(prediction->recent_maximum, iterations);
    prediction->idle_count += prediction->iterations - iterations;
    if (iterations >= prediction->iterations ||
        prediction->idle_count >= IDLE_ITERATIONS_PER_REPLAY)
        *prediction = (RnPrediction){.key = prediction->key,
                                     .iterations = rn_max_int(1, prediction->recent_maximum)};
}
