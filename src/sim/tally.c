#include "sim/tally.h"

#include "base/numbers.h"

void pt_tally_outcomes(const Job *job, const Outcome *outcomes, Tally *tally) {
    for (; tally->frames < job->frames && tally->frame_errors < job->error_limit; tally->frames++) {
        const Outcome outcome = outcomes[tally->frames];
        tally->lists[PT_MIN(outcome.iterations, tally->bins - 1)]++;
        tally->transmissions += outcome.transmissions;
        if (!(outcome.flags & OUTCOME_WRONG))
            continue;
        tally->frame_errors++;
        tally->undetected_errors += (outcome.flags & OUTCOME_UNDETECTED) != 0;
        tally->bit_errors += outcome.bit_errors;
        tally->bit_error_squares += (uint64_t)outcome.bit_errors * outcome.bit_errors;
        if (tally->failure_count < job->failure_limit)
            tally->lists[tally->bins + tally->failure_count++] =
                job->noise.first_frame + tally->frames;
    }
}

uint32_t pt_count_bit_errors(const uint8_t *sent, const uint8_t *received, size_t bytes) {
    if (!memcmp(sent, received, bytes))
        return 0;
    uint32_t errors = 0;
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t a = 0, b = 0;
        memcpy(&a, sent + at, PT_MIN(sizeof a, bytes - at));
        memcpy(&b, received + at, PT_MIN(sizeof b, bytes - at));
        errors += (uint32_t)__builtin_popcountll(a ^ b);
    }
    return errors;
}
