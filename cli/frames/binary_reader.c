#include "binary_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"
#include "output.h"

static uint64_t frames_in_shape(const BinaryReader *reader) {
    const ParitasNpyHeader *header = &reader->type;
    const char *name = reader->source->name;
    const uint64_t *shape = header->shape;
    const int last = header->dimensions - 1;
    if (last == 1 && shape[0] == reader->length && shape[1] == 1)
        return 1;
    if (last < 0 || shape[last] != reader->length)
        fail_input("%s: the array's last axis has %" PRIu64 " values, but a frame has %zu%s", name,
                   last < 0 ? 1 : shape[last], reader->length,
                   last == 1 && shape[0] == reader->length ? "; transpose it" : "");
    if (header->fortran_order && last > 1)
        fail_input("%s: an array in Fortran order may have at most two axes", name);
    uint64_t frames = 1;
    for (int axis = 0; axis < last; axis++)
        frames *= shape[axis];
    return frames;
}

static noreturn void refuse_short_array(const BinaryReader *reader) {
    fail_input("%s: the file ends before the %" PRIu64 " frames that its header promises",
               reader->source->name, reader->total);
}

static void read_columns(BinaryReader *reader) {
    const size_t bytes = reader->total * reader->stored_bytes;
    if (!reader->source->regular)
        fail_input("%s: an array in Fortran order cannot come from a pipe", reader->source->name);
    reader->columns = allocate(bytes, 1);
    for (size_t done = 0; done < bytes;) {
        done += source_read(reader->source, reader->columns + done, bytes - done);
        if (reader->source->ended)
            refuse_short_array(reader);
    }
}

static void open_array(BinaryReader *reader) {
    Source *source = reader->source;
    check(paritas_npy_read_header(source->stream, source->name, &reader->type, &cli_error));
    const char kind = reader->type.kind;
    if (!strchr("biuf", kind))
        fail_input("%s: the array holds %s, not real numbers", source->name,
                   kind == 'c' ? "complex numbers" : "text");
    if (reader->kind == FRAME_LLRS && strchr("bu", kind))
        fail_input(
            "%s: the array has no signs, so it cannot hold LLRs; hard bits take --crossover P",
            source->name);
    reader->total = frames_in_shape(reader);
    reader->stored_bytes = reader->length * reader->type.item_size;
    if (source->regular && reader->total * reader->stored_bytes > source->size)
        refuse_short_array(reader);
    if (reader->type.fortran_order && reader->total > 1)
        read_columns(reader);
}

static ParitasLlrType llr_type_of(const ParitasNpyHeader *type) {
    if (type->kind == 'i' && type->item_size <= 2)
        return type->item_size == 1 ? PARITAS_LLR_INT8 : PARITAS_LLR_INT16;
    return type->item_size == 2 ? PARITAS_LLR_FLOAT16 : PARITAS_LLR_FLOAT32;
}

// Whether LLRs are stored as one of the decoder's types, but for their byte order.
static bool has_decoder_type(const ParitasNpyHeader *type) {
    return type->item_size <= (type->kind == 'f' ? 4 : 2);
}

void binary_reader_open(BinaryReader *reader, Source *source, FrameFormat format, FrameKind kind,
                        size_t length) {
    *reader = (BinaryReader){.source = source, .format = format, .kind = kind, .length = length};
    if (format == FORMAT_NPY) {
        open_array(reader);
    } else {
        reader->type = raw_item_type(format);
        reader->stored_bytes =
            format == FORMAT_BIN ? PACKED_BYTES(length) : length * reader->type.item_size;
        reader->total = source->size / reader->stored_bytes;
    }
    reader->llr_type = llr_type_of(&reader->type);
    reader->converted = kind == FRAME_BITS ? format != FORMAT_BIN
                                           : !has_decoder_type(&reader->type) ||
                                                 reader->type.big_endian || reader->columns;
    reader->partial = allocate(reader->stored_bytes, 1);
    reader->stored = allocate(reader->stored_bytes, 1);
    reader->values = allocate(length, sizeof *reader->values);
}

static size_t gather_row(BinaryReader *reader, uint8_t *frame) {
    const size_t size = reader->type.item_size;
    for (size_t i = 0; i < reader->length; i++)
        memcpy(frame + i * size, reader->columns + (i * reader->total + reader->delivered) * size,
               size);
    return 1;
}

// Reads whole frames as they are stored, and keeps the bytes that follow them.
static size_t read_stored(BinaryReader *reader, uint8_t *frames, size_t capacity, bool wait) {
    if (reader->format == FORMAT_NPY)
        capacity = MIN(capacity, reader->total - reader->delivered);
    if (capacity == 0 || reader->source->ended)
        return 0;
    if (reader->columns)
        return gather_row(reader, frames);
    const size_t size = reader->stored_bytes, room = capacity * size;
    size_t bytes = reader->partial_bytes;
    memcpy(frames, reader->partial, bytes);
    while (bytes < room && !reader->source->ended &&
           ((wait && bytes < size) || source_is_ready(reader->source)))
        bytes += source_read(reader->source, frames + bytes, room - bytes);
    reader->partial_bytes = bytes % size;
    memcpy(reader->partial, frames + bytes - reader->partial_bytes, reader->partial_bytes);
    return bytes / size;
}

static bool are_bits(const uint8_t *bytes, size_t count) {
    uint8_t seen = 0;
    for (size_t i = 0; i < count; i++)
        seen |= bytes[i];
    return seen <= 1;
}

static void convert_bits(BinaryReader *reader, uint8_t *packed) {
    if (reader->type.item_size > 1 || !are_bits(reader->stored, reader->length)) {
        paritas_npy_to_double(&reader->type, reader->stored, reader->length, reader->values);
        for (size_t i = 0; i < reader->length; i++) {
            if (reader->values[i] != 0 && reader->values[i] != 1)
                fail_input("%s, frame %" PRIu64 ": value %zu is %g, not 0 or 1",
                           reader->source->name, reader->delivered + 1, i + 1, reader->values[i]);
            reader->stored[i] = reader->values[i] == 1;
        }
    }
    paritas_pack_bits(reader->stored, reader->length, 1, packed);
}

static void convert_llrs(BinaryReader *reader, uint8_t *frame) {
    if (has_decoder_type(&reader->type)) {
        const size_t swap = reader->type.big_endian ? reader->type.item_size - 1 : 0;
        for (size_t i = 0; i < reader->stored_bytes; i++)
            frame[i] = reader->stored[i ^ swap];
        return;
    }
    paritas_npy_to_double(&reader->type, reader->stored, reader->length, reader->values);
    float *llrs = (float *)frame;
    for (size_t i = 0; i < reader->length; i++)
        llrs[i] = (float)reader->values[i];
}

static size_t read_converted(BinaryReader *reader, uint8_t *frames, size_t capacity) {
    const size_t bytes = frame_bytes(reader->kind, reader->llr_type, reader->length);
    size_t count = 0;
    for (; count < capacity && read_stored(reader, reader->stored, 1, count == 0); count++) {
        (reader->kind == FRAME_BITS ? convert_bits : convert_llrs)(reader, frames + count * bytes);
        reader->delivered++;
    }
    return count;
}

static void check_padding(const BinaryReader *reader, const uint8_t *frames, size_t count) {
    const unsigned padding = (1U << (8 * reader->stored_bytes - reader->length)) - 1;
    for (size_t frame = 1; frame <= count; frame++)
        if (frames[frame * reader->stored_bytes - 1] & padding)
            fail_input("%s, frame %" PRIu64 ": the bits after the first %zu are not 0; each frame "
                       "must be padded to whole bytes",
                       reader->source->name, reader->delivered + frame, reader->length);
}

static void check_end(BinaryReader *reader) {
    char extra = 0;
    if (reader->format != FORMAT_NPY) {
        if (reader->delivered == 0 && reader->partial_bytes == 0)
            fail_input("%s holds no frames", reader->source->name);
    } else if (reader->delivered < reader->total) {
        refuse_short_array(reader);
    } else if (source_read(reader->source, &extra, 1)) {
        fail_input("%s: more data follow the array; save all frames as one array",
                   reader->source->name);
    }
}

size_t binary_reader_borrow(BinaryReader *reader, const void **frames, size_t capacity) {
    if (reader->kind != FRAME_LLRS || reader->converted || reader->partial_bytes > 0 ||
        reader->delivered >= reader->total)
        return 0;
    const size_t count = MIN(capacity, reader->total - reader->delivered);
    const void *mapped = source_map(reader->source, count * reader->stored_bytes);
    if (!mapped)
        return 0;
    *frames = mapped;
    reader->delivered += count;
    return count;
}

size_t binary_reader_read(BinaryReader *reader, void *frames, size_t capacity) {
    size_t count = 0;
    if (reader->converted) {
        count = read_converted(reader, frames, capacity);
    } else {
        count = read_stored(reader, frames, capacity, true);
        if (reader->format == FORMAT_BIN)
            check_padding(reader, frames, count);
        reader->delivered += count;
    }
    if (count == 0)
        check_end(reader);
    return count;
}

bool binary_reader_close(BinaryReader *reader) {
    const bool cut_short = reader->source->ended && reader->partial_bytes > 0;
    if (cut_short)
        notice("%s ends in the middle of a frame: kept %" PRIu64 " whole frames of %zu bytes, and "
               "left out the last %zu bytes",
               reader->source->name, reader->delivered, reader->stored_bytes,
               reader->partial_bytes);
    free(reader->partial);
    free(reader->columns);
    free(reader->stored);
    free(reader->values);
    return !cut_short;
}
