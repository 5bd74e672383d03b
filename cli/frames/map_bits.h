// Streams frames of bits from -i to -o through a function.
#pragma once

#include "output.h"

typedef void MapBits(void *context, const uint8_t *input, size_t frames, uint8_t *output);

ExitStatus map_bit_frames(size_t input_length, size_t output_length, MapBits *map, void *context);
