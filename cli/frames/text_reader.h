// Frames as text: one a line, or one value a line.
#pragma once

#include "frames.h"
#include "source.h"

typedef struct TextReader TextReader;

TextReader *text_reader_open(Source *source, FrameKind kind, size_t length);
// As reader_read; LLRs are float32.
size_t text_reader_read(TextReader *reader, void *frames, size_t capacity);
void text_reader_close(TextReader *reader);
