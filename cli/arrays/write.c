#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "arrays/arrays.h"
#include "cli.h"

bool has_extension(const char *path, const char *extension) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot, extension) == 0;
}

void check_array_output(const char *path, const Array *array) {
    if (is_standard_stream(path)) {
        if (json_wanted || isatty(STDOUT_FILENO))
            fail_input("name the output file with -o");
    } else if (has_extension(path, ".png")) {
        const ParitasTypeInfo *type = paritas_type_info(array->items.type);
        if (type->kind != 'u' || type->size > 2)
            fail_input("PNG holds uint8 or uint16, not %s; write a .npy file", type->name);
        if (array->dimensions > 3 || (array->dimensions == 3 && array->shape[0] > 4))
            fail_input("PNG holds the shape (height, width) or (1 to 4 channels, height, width)");
    } else if (!has_extension(path, ".npy") && strchr(basename(path), '.')) {
        fail_input("cannot write %s: arrays are written as .npy or .png", path);
    }
}

void write_array(const char *path, const Array *array) {
    const ParitasTypeInfo *type = paritas_type_info(array->items.type);
    FILE *stream = open_output(path);
    if (has_extension(path, ".png")) {
        const uint64_t *sides = array->shape + array->dimensions - 2;
        const ParitasPng png = {array->dimensions == 3 ? array->shape[0] : 1, sides[0], sides[1],
                                type->size, array->items.host};
        check(paritas_png_write(stream, &png, &cli_error));
    } else {
        ParitasNpyHeader header = {
            .kind = type->kind, .item_size = type->size, .dimensions = array->dimensions};
        memcpy(header.shape, array->shape, sizeof header.shape);
        paritas_npy_write_header(stream, &header);
        fwrite(array->items.host, (size_t)type->size, array->count, stream);
    }
    close_output(stream);
}
