#include "opencl/disk_cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_BINARY_BYTES = 1 << 28 };

// Drivers crash on a damaged binary, so only one that matches its checksum is handed over.
typedef struct EntryHeader {
    char format[16];
    uint64_t bytes, checksum;
} EntryHeader;

static EntryHeader header_of(ProgramKey key, const unsigned char *binary, size_t bytes) {
    return (EntryHeader){"paritas-cache-1", bytes, XXH3_64bits_withSeed(binary, bytes, key.low)};
}

static bool entry_path(ProgramKey key, char path[static PATH_MAX]) {
    const char *xdg = getenv("XDG_CACHE_HOME");
    const bool has_xdg = xdg && xdg[0] == '/';
    const char *root = has_xdg ? xdg : getenv("HOME");
    return root && root[0] == '/' &&
           snprintf(path, PATH_MAX, "%s%s/paritas/%016" PRIx64 "%016" PRIx64, root,
                    has_xdg ? "" : "/.cache", key.high, key.low) < PATH_MAX;
}

static unsigned char *read_entry(FILE *file, ProgramKey key, size_t *bytes) {
    EntryHeader stored;
    if (fread(&stored, sizeof stored, 1, file) != 1 || stored.bytes > MAX_BINARY_BYTES)
        return NULL;
    unsigned char *binary = malloc(stored.bytes + 1);
    if (!binary)
        return NULL;
    *bytes = fread(binary, 1, stored.bytes, file);
    const EntryHeader expected = header_of(key, binary, *bytes);
    if (memcmp(&stored, &expected, sizeof stored) == 0)
        return binary;
    free(binary);
    return NULL;
}

unsigned char *pt_disk_cache_load(ProgramKey key, size_t *bytes) {
    char path[PATH_MAX];
    FILE *file = entry_path(key, path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    unsigned char *binary = read_entry(file, key, bytes);
    fclose(file);
    return binary;
}

static void make_parents(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

// Two processes that store one entry at once can only spoil its checksum.
void pt_disk_cache_store(ProgramKey key, const unsigned char *binary, size_t bytes) {
    char path[PATH_MAX];
    if (!entry_path(key, path))
        return;
    make_parents(path);
    unlink(path);
    FILE *file = fopen(path, "wbxe");
    if (!file)
        return;
    const EntryHeader header = header_of(key, binary, bytes);
    fwrite(&header, sizeof header, 1, file);
    fwrite(binary, 1, bytes, file);
    fclose(file);
}
