#include "map_bits.h"

#include <stdlib.h>

#include "frames.h"

enum { BATCH_BITS = 1 << 21 };

ExitStatus map_bit_frames(size_t input_length, size_t output_length, MapBits *map, void *context) {
    FrameReader *reader = reader_open(&input_file, FRAME_BITS, input_length);
    FrameWriter *writer = writer_open(&output_file, FRAME_BITS, output_length, 0);
    const size_t capacity = BATCH_BITS / (input_length + output_length) + 1;
    uint8_t *input = allocate(capacity, PACKED_BYTES(input_length));
    uint8_t *output = allocate(capacity, PACKED_BYTES(output_length));
    for (size_t frames; (frames = reader_read(reader, input, capacity)) > 0;) {
        map(context, input, frames, output);
        writer_write(writer, output, frames);
    }
    free(input);
    free(output);
    writer_close(writer);
    return reader_close(reader) ? EXIT_DONE : EXIT_FRAME_FAILED;
}
