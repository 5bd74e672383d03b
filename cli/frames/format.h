#pragma once

#include "frames.h"

// Fails unless the file's format is known and can hold `kind`.
FrameFormat frame_format(const FrameFile *file, FrameKind kind);
// The type of the items of a raw format.
ParitasNpyHeader raw_item_type(FrameFormat format);

static inline bool is_text_format(FrameFormat format) {
    return format == FORMAT_TXT || format == FORMAT_CSV;
}

// Of one frame in memory.
static inline size_t frame_bytes(FrameKind kind, ParitasLlrType type, size_t length) {
    if (kind == FRAME_BITS)
        return (length + 7) / 8;
    return length * (type == PARITAS_LLR_FLOAT32 ? 4 : type == PARITAS_LLR_INT8 ? 1 : 2);
}
