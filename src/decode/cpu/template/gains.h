// The gain of gain.h, for one frame and for a group.
#pragma once

#include "decode/cpu/sample.h"
#include "decode/cpu/template/frames.h"

INLINE void pick_llrs(size_t bytes, const uint8_t *llrs, const Sample *chosen, uint8_t *taken) {
    const int32_t size = chosen->size, length = chosen->length;
#ifdef LOOKS_UP_SIGNS
    if (bytes == 1 && length <= PT_WINDOWED_LENGTH) {
        for (int32_t i = 0; i < size; i += VECTOR_BYTES) {
            const Bytes windows = load_bytes(chosen->windows + i);
            const Bytes in_window = load_bytes(chosen->in_window + i);
            Bytes picked = {0};
            for (uint32_t w = chosen->windows[i]; w <= chosen->windows[i + VECTOR_BYTES - 1]; w++) {
                const uint8_t *from = llrs + pt_window_start(length, w);
                const Bytes found =
                    look_up_128(load_bytes(from), load_bytes(from + VECTOR_BYTES), in_window);
                picked = choose_if_equal(windows, (Bytes){0} + (int8_t)w, found, picked);
            }
            store_bytes(taken + i, picked);
        }
        return;
    }
#endif
    (void)length;
#pragma GCC unroll 4
    for (int32_t i = 0; i < size; i += 2) {
        const uint64_t pair = load_pair(chosen->places, i);
        memcpy(taken + i * bytes, llrs + half_of(pair, 0) * bytes, bytes);
        memcpy(taken + (i + 1) * bytes, llrs + half_of(pair, 1) * bytes, bytes);
    }
}

INLINE void take_sample(ParitasLlrType type, const uint8_t *llrs, const Sample *chosen,
                        float *sample) {
    const size_t bytes = pt_llr_bytes(type);
    const int32_t size = chosen->size;
    _Alignas(64) uint8_t taken[(PT_GAIN_SAMPLE + FLOAT_LANES) * sizeof(float)];
    if (size < chosen->length) {
        pick_llrs(bytes, llrs, chosen, taken);
        llrs = taken;
    } else if (size % FLOAT_LANES != 0) {
        store_bytes(taken + size * bytes, (Bytes){0});
        llrs = memcpy(taken, llrs, size * bytes);
    }
    for (int32_t i = 0; i < size; i += FLOAT_LANES)
        store_bytes(sample + i, (Bytes)read_floats(type, llrs, (size_t)i));
}

static float gain(ParitasLlrType type, const void *llrs, const Sample *chosen) {
    _Alignas(64) float sample[PT_GAIN_SAMPLE];
    const int32_t size = chosen->size;
    const float weak_share = chosen->weak_share;
    WITH_CONSTANT_TYPE(take_sample, type, llrs, chosen, sample);
    // The usual sizes get loops of a known length.
    if (size == PT_GAIN_SAMPLE / 4)
        return pt_gain_of_sample(sample, PT_GAIN_SAMPLE / 4, weak_share);
    if (size == PT_GAIN_SAMPLE / 2)
        return pt_gain_of_sample(sample, PT_GAIN_SAMPLE / 2, weak_share);
    if (size == PT_GAIN_SAMPLE)
        return pt_gain_of_sample(sample, PT_GAIN_SAMPLE, weak_share);
    return pt_gain_of_sample(sample, size, weak_share);
}

// Each step of a frame's search waits for the one before, so several frames take theirs in turn.
// They search only the octaves around the level of the group's first frame.
enum { SEARCHES_AT_ONCE = 16, FEWEST_SEARCHES = 4, NEAR_LEVELS = 8 * PT_LEVEL_OCTAVE };

// As in pt_strong_level. `below` and `above` are negative until they have been measured.
typedef struct Search {
    int32_t zeros, wanted, strong, below, above;
} Search;

typedef int16_t Levels __attribute__((vector_size(VECTOR_BYTES / 2)));

INLINE void store_levels(int16_t *to, Floats llrs) {
    const Levels levels =
        __builtin_convertvector((Ints)llrs >> PT_LEVEL_SHIFT & (PT_LEVEL_LIMIT - 1), Levels);
    memcpy(to, &levels, sizeof levels);
}

// The sample fills at least one vector of floats.
INLINE void take_levels(ParitasLlrType type, const uint8_t *llrs, const Sample *chosen,
                        int32_t padded, int16_t *levels) {
    _Alignas(64) uint8_t taken[PT_GAIN_SAMPLE * sizeof(float)];
    const int32_t size = chosen->size, last = size - FLOAT_LANES;
    if (size < chosen->length) {
        pick_llrs(pt_llr_bytes(type), llrs, chosen, taken);
        llrs = taken;
    }
    for (int32_t i = size / FLOAT_LANES * FLOAT_LANES; i < padded; i += FLOAT_LANES)
        store_levels(levels + i, (Floats){0} + INFINITY);
#pragma GCC unroll 4
    for (int32_t i = 0; i < last; i += FLOAT_LANES)
        store_levels(levels + i, read_floats(type, llrs, (size_t)i));
    store_levels(levels + last, read_floats(type, llrs, (size_t)last));
}

// pt_weakness in three operations a vector. The sum may wrap, since the result fits 16 bits.
INLINE int32_t weakness_at(const int16_t *levels, int32_t padded, int32_t strong) {
    const int16_t top = (int16_t)strong, bottom = (int16_t)(strong - PT_LEVEL_RAMP);
    uint16_t sum = 0;
#pragma GCC unroll 8
    for (int32_t i = 0; i < padded; i++) {
        const int16_t capped = (int16_t)PT_MIN(levels[i], top);
        sum = (uint16_t)(sum + (uint16_t)PT_MAX(capped, bottom));
    }
    return (uint16_t)(padded * strong - sum);
}

INLINE Search start_search(const int16_t *levels, int32_t padded, const Sample *chosen) {
    const int32_t zeros = weakness_at(levels, padded, PT_LEVEL_RAMP);
    return (Search){.zeros = zeros,
                    .wanted = pt_wanted_weakness(chosen->size, zeros, chosen->weak_share),
                    .below = -1,
                    .above = -1};
}

// Without a branch, which frames would take differently.
INLINE void narrow_search(Search *search, const int16_t *levels, int32_t padded, int32_t step) {
    const int32_t weakness = weakness_at(levels, padded, search->strong + step);
    const int32_t too_weak = (search->wanted - weakness) >> 31;
    search->above ^= (search->above ^ weakness) & too_weak;
    search->below ^= (search->below ^ weakness) & ~too_weak;
    search->strong += step & ~too_weak;
}

// Returns 0 for a frame that needs the whole of pt_gain_of_sample.
INLINE float finish_search(const Search *search, const int16_t *levels, int32_t padded,
                           int32_t size) {
    if (search->below < 0 || search->above < 0)
        return 0;
    const int32_t faint =
        weakness_at(levels, padded, search->strong - 4 * PT_LEVEL_OCTAVE) - search->zeros;
    const int32_t weak =
        weakness_at(levels, padded, search->strong - PT_LEVEL_OCTAVE) - search->zeros;
    return pt_has_void(size, faint, weak) ? 0 : pt_gain_at_level(search->strong);
}

INLINE void search_together(int32_t padded, const int16_t *levels, size_t frames,
                            const Sample *chosen, int32_t *lowest, float *found) {
    Search searches[SEARCHES_AT_ONCE];
    for (size_t f = 0; f < frames; f++)
        searches[f] = start_search(levels + f * padded, padded, chosen);
    if (*lowest < 0) {
        const int32_t level = pt_strong_level(levels, padded, searches[0].wanted);
        // Far enough from the ends that gain.h would not limit the level.
        *lowest =
            PT_MIN(PT_MAX(level / PT_LEVEL_OCTAVE * PT_LEVEL_OCTAVE - NEAR_LEVELS / 2, NEAR_LEVELS),
                   PT_LEVEL_LIMIT - 3 * NEAR_LEVELS);
    }
    for (size_t f = 0; f < frames; f++)
        searches[f].strong = *lowest;
    for (int32_t step = NEAR_LEVELS / 2; step >= PT_LEVEL_OCTAVE; step /= 2)
        for (size_t f = 0; f < frames; f++)
            narrow_search(&searches[f], levels + f * padded, padded, step);
    for (Search *s = searches; s < searches + frames; s++)
        s->strong += PT_LEVEL_OCTAVE * (s->wanted - s->below) / (s->above - s->below);
    for (size_t f = 0; f < frames; f++)
        found[f] = finish_search(&searches[f], levels + f * padded, padded, chosen->size);
}

static void search_group(ParitasLlrType type, const uint8_t *llrs, size_t pitch, size_t frames,
                         const Sample *chosen, float *found) {
    enum { MEDIUM = PT_GAIN_SAMPLE / 2, SMALL = PT_GAIN_SAMPLE / 4 };
    _Alignas(64) int16_t levels[SEARCHES_AT_ONCE * PT_GAIN_SAMPLE];
    const int32_t padded = PT_ROUND_UP(chosen->size, PT_GAIN_GROUP);
    int32_t lowest = -1;
    for (size_t first = 0; first < frames; first += SEARCHES_AT_ONCE) {
        const size_t count = PT_MIN(frames - first, (size_t)SEARCHES_AT_ONCE);
        for (size_t f = 0; f < count; f++)
            WITH_CONSTANT_TYPE(take_levels, type, llrs + (first + f) * pitch, chosen, padded,
                               levels + f * padded);
        // The usual sizes get loops of a known length.
        if (padded == SMALL)
            search_together(SMALL, levels, count, chosen, &lowest, found + first);
        else if (padded == MEDIUM)
            search_together(MEDIUM, levels, count, chosen, &lowest, found + first);
        else
            search_together(padded, levels, count, chosen, &lowest, found + first);
    }
}

static void gains(ParitasLlrType type, const void *llrs, size_t pitch, size_t frames,
                  const Sample *chosen, float *found) {
    const bool together = frames >= FEWEST_SEARCHES && chosen->size >= FLOAT_LANES;
    if (together)
        search_group(type, llrs, pitch, frames, chosen, found);
    for (size_t f = 0; f < frames; f++)
        if (!together || found[f] == 0)
            found[f] = gain(type, (const uint8_t *)llrs + f * pitch, chosen);
}
