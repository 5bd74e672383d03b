// matio returns a wrong matrix, with no error, from a file that is cut short or whose compressed
// data is damaged. So the file's outline is checked first.
#include <sys/stat.h>
#include <zlib.h>

#include "base/library.h"
#include "code/formats/formats.h"

#define FUNCTIONS(X) X(inflateInit_) X(inflate) X(inflateEnd)

typedef struct Zlib {
    FUNCTIONS(PT_FUNCTION_POINTER)
} Zlib;

static ParitasStatus check_compressed(Reader *reader, uint32_t size) {
    static const char *const names[] = {FUNCTIONS(PT_FUNCTION_NAME)};
    Zlib zlib;
    PT_TRY(pt_load_library(PT_Z_SONAME, "zlib1g", names, PT_COUNT(names), &zlib, reader->error));
    z_stream stream = {0};
    if (zlib.inflateInit_(&stream, ZLIB_VERSION, sizeof stream) != Z_OK)
        return PT_OUT_OF_MEMORY(reader->error);
    Bytef input[4096];
    Bytef output[16384];
    int result = Z_OK;
    while (result == Z_OK) {
        if (stream.avail_in == 0) {
            stream.next_in = input;
            stream.avail_in = (uInt)fread(input, 1, PT_MIN(size, sizeof input), reader->stream);
            size -= stream.avail_in;
        }
        stream.next_out = output;
        stream.avail_out = sizeof output;
        result = zlib.inflate(&stream, Z_NO_FLUSH);
    }
    zlib.inflateEnd(&stream);
    PT_REQUIRE(result == Z_STREAM_END, reader->error, "the compressed data is damaged");
    return PARITAS_OK;
}

static bool read_words(FILE *stream, off_t offset, uint32_t *words, size_t count) {
    return fseeko(stream, offset, SEEK_SET) == 0 &&
           fread(words, sizeof *words, count, stream) == count;
}

static void swap_bytes(uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        words[i] = __builtin_bswap32(words[i]);
}

// The parts of an uncompressed variable must lie within it.
static ParitasStatus check_parts(Reader *reader, off_t offset, off_t end, bool swapped) {
    for (uint32_t tag[2]; offset < end && read_words(reader->stream, offset, tag, 2);) {
        swap_bytes(tag, swapped ? 2 : 0);
        const off_t bytes = tag[0] > UINT16_MAX ? 0 : tag[1]; // a small part lies in its tag
        PT_REQUIRE(offset + 8 + bytes <= end, reader->error, "a variable is damaged");
        offset += 8 + PT_ROUND_UP(bytes, 8);
    }
    return PARITAS_OK;
}

// Version 4: a type, rows, columns, whether it is complex, and the length of the name.
static double variable_bytes(uint32_t header[5]) {
    static const int item_bytes[10] = {8, 4, 4, 2, 2, 1};
    if (header[4] > UINT16_MAX)
        swap_bytes(header, 5);
    return 20.0 + header[4] +
           (double)header[1] * header[2] * (header[3] ? 2 : 1) * item_bytes[header[0] / 10 % 10];
}

ParitasStatus pt_check_mat(Reader *reader, int version) {
    enum { HEADER_BYTES = 128, COMPRESSED = 15 };
    struct stat file;
    PT_REQUIRE(fstat(fileno(reader->stream), &file) == 0, reader->error, "%m");
    for (off_t offset = version == 4 ? 0 : HEADER_BYTES; offset < file.st_size;) {
        uint32_t header[5] = {0};
        const bool whole = read_words(reader->stream, offset, header, version == 4 ? 5 : 2);
        // Version 5: a type, which is small, and the length.
        const bool swapped = version == 5 && header[0] > UINT16_MAX;
        swap_bytes(header, swapped ? 2 : 0);
        const double bytes = version == 4 ? variable_bytes(header) : 8.0 + header[1];
        PT_REQUIRE(whole && bytes <= (double)(file.st_size - offset), reader->error,
                   "the file is cut short, or is no MATLAB file");
        if (version == 5 && header[0] == COMPRESSED)
            PT_TRY(check_compressed(reader, header[1]));
        else if (version == 5)
            PT_TRY(check_parts(reader, offset + 8, offset + (off_t)bytes, swapped));
        offset += (off_t)bytes;
    }
    return PARITAS_OK;
}
