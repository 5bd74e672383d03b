// Feeds the frame readers. The first three bytes choose the format, the kind and the frame length.
// This file stands in for cli/output.c, so that a refusal returns here instead of exiting.
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../cli/frames/frames.h"
#include "../../cli/output.h"

enum { MAX_BLOCKS = 16, BATCH = 3 };

ParitasError cli_error;
static jmp_buf refusal;
static void *blocks[MAX_BLOCKS];
static size_t block_count;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void __real_free(void *memory);
void __wrap_free(void *memory) {
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i] == memory)
            blocks[i] = NULL;
    __real_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier)

void *allocate(size_t count, size_t size) {
    if (block_count == MAX_BLOCKS)
        abort();
    return blocks[block_count++] = calloc(count, size);
}

void fail_input(const char *format, ...) {
    char message[2000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    longjmp(refusal, 1);
}

// No content of a file is a failure of the system.
void fail_system(const char *format, ...) {
    fputs(format, stderr);
    abort();
}

void notice(const char *format, ...) {
    (void)format;
}

void check(ParitasStatus status) {
    if (status != PARITAS_OK)
        longjmp(refusal, 1);
}

bool is_standard_stream(const char *path) {
    return !path;
}

static void read_all(const uint8_t *choices) {
    const FrameFile file = {.format = choice_word(FRAME_FORMATS, choices[0] % 8)};
    FrameReader *reader = reader_open(&file, choices[1] % 2, choices[2] % 32 + 1);
    void *frames = allocate(BATCH, reader_frame_bytes(reader));
    while (reader_read(reader, frames, BATCH) > 0) {
    }
    reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 3)
        return 0;
    const int file = memfd_create("frames", 0);
    if (pwrite(file, data + 3, size - 3, 0) < 0 || dup2(file, STDIN_FILENO) < 0)
        abort();
    close(file);
    clearerr(stdin);
    if (setjmp(refusal) == 0)
        read_all(data);
    while (block_count > 0)
        free(blocks[--block_count]);
    return 0;
}
