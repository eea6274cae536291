// Predicts the iteration count of a speculative loop from earlier loops of the same kind.
#pragma once

#include <stdint.h>

typedef struct RnPrediction {
    uint64_t key; // of the kind of loop
    int iterations;
    // Since a loop last needed all its iterations: the idle ones, and the most that one needed.
    int idle_count, recent_maximum;
} RnPrediction;

enum { RN_PREDICTION_COUNT = 64 };

typedef struct RnPredictor {
    RnPrediction items[RN_PREDICTION_COUNT];
    int oldest;
} RnPredictor;

// A new key replaces the oldest one.
RnPrediction *rn_find_prediction(RnPredictor *predictor, uint64_t key);

void rn_update_prediction(RnPrediction *prediction, int iterations);
