// Any bytes as the members of a .npz file. They are zipped here, since changes to a finished
// archive would only ever fail its checksums. The input is a name, a line feed and the content of
// each member, with SEPARATOR between members.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#include "code/formats/formats.h"

#define SEPARATOR "\n--\n"

static void add_members(zip_t *archive, const char *data, const char *end) {
    for (const char *content = NULL;
         data < end && (content = memchr(data, '\n', (size_t)(end - data)));) {
        char *name = strndup(data, (size_t)(content++ - data));
        const char *next = memmem(content, (size_t)(end - content), SEPARATOR, strlen(SEPARATOR));
        zip_source_t *source =
            zip_source_buffer(archive, content, (zip_uint64_t)((next ? next : end) - content), 0);
        const zip_int64_t index = zip_file_add(archive, name, source, 0);
        if (index < 0)
            zip_source_free(source);
        else
            zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0);
        free(name);
        data = next ? next + strlen(SEPARATOR) : end;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "fuzz_%d.npz", getpid());
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!archive)
        abort();
    add_members(archive, (const char *)data, (const char *)data + size);
    if (zip_close(archive) != 0)
        zip_discard(archive);
    ParitasCode *code = NULL;
    paritas_code_open(path, &(ParitasCodeSettings){0}, &code, NULL);
    paritas_code_destroy(code);
    unlink(path);
    return 0;
}
