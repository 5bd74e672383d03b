#include "sim/store.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/numbers.h"
#include "paritas/file.h"

// Settings that do not change any frame. Hashes stand for the code and a constellation's file.
static bool is_remark(const char *name) {
    static const char *const remarks[] = {"program",      "command",        "code",
                                          "device",       "max_frames",     "max_seconds",
                                          "frame_errors", "modulation_file"};
    for (size_t i = 0; i < PT_COUNT(remarks); i++)
        if (!strcmp(name, remarks[i]))
            return true;
    return false;
}

uint64_t pt_curve_identity(const ParitasCurve *curve) {
    uint64_t hash = 0;
    const char *name;
    json_t *value;
    json_object_foreach(curve->settings, name, value) {
        if (!is_remark(name))
            hash = XXH3_64bits_withSeed(json_string_value(value), json_string_length(value), hash);
    }
    return hash;
}

// A file system without locks goes unguarded.
static ParitasStatus lock(Store *store, ParitasError *error) {
    FILE *previous = store->lock;
    store->lock = fopen(store->path, "r+e");
    const bool taken =
        store->lock && flock(fileno(store->lock), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (previous)
        (void)fclose(previous);
    PT_REQUIRE(!taken, error, "another simulation is writing %s; give each run its own file",
               store->path);
    return PARITAS_OK;
}

ParitasStatus pt_store_open(Store *store, const char *path, ParitasError *error) {
    const char *extension = strrchr(path, '.');
    const bool json = extension && !strcasecmp(extension, ".json");
    PT_REQUIRE(json || (extension && !strcasecmp(extension, ".csv")), error,
               "the file of results '%s' must end in .csv or .json", path);
    store->format = json ? PARITAS_CURVE_JSON : PARITAS_CURVE_CSV;
    if (!(store->path = strdup(path)))
        return PT_OUT_OF_MEMORY(error);
    struct stat file;
    const bool exists = stat(path, &file) == 0;
    PT_REQUIRE(!exists || S_ISREG(file.st_mode), error, "%s is not a plain file", path);
    ParitasOutputFile *trial;
    PT_TRY(paritas_output_file_open(path, &trial, error));
    paritas_output_file_discard(trial);
    if (!exists)
        return PARITAS_OK;
    PT_TRY(lock(store, error));
    if (file.st_size == 0)
        return PARITAS_OK;
    ParitasError cause;
    if (paritas_curve_load(path, &store->found, &cause) != PARITAS_OK)
        return PT_FAIL(error, cause.status, "%s; it is left as it is", cause.message);
    PT_REQUIRE(store->found->simulated, error,
               "%s was not written by the simulator; it is left as it is", path);
    return PARITAS_OK;
}

// The first setting of `curve` that `other` does not share; a hash only if there is no other.
static const char *find_difference(const ParitasCurve *curve, const ParitasCurve *other) {
    const char *name, *hash = NULL;
    json_t *value;
    json_object_foreach(curve->settings, name, value) {
        if (is_remark(name) || json_equal(value, json_object_get(other->settings, name)))
            continue;
        if (!strstr(name, "_hash"))
            return name;
        hash = hash ? hash : name;
    }
    return hash;
}

static const char *setting_or_unset(const ParitasCurve *curve, const char *name) {
    const char *text = paritas_curve_setting(curve, name);
    return text ? text : "unset";
}

ParitasStatus pt_store_adopt(Store *store, ParitasCurve *curve, ParitasError *error) {
    ParitasCurve *found = store->found;
    if (!found)
        return PARITAS_OK;
    const char *name = find_difference(curve, found), *lacking = find_difference(found, curve);
    name = name && !(lacking && strstr(name, "_hash")) ? name : lacking;
    PT_REQUIRE(!name, error,
               "%s holds results from other settings: its %s is %.200s, and this run's is %.200s. "
               "It is left as it is; choose another file",
               store->path, name, setting_or_unset(found, name), setting_or_unset(curve, name));
    curve->points = found->points;
    curve->point_count = found->point_count;
    found->points = NULL;
    found->point_count = 0;
    return PARITAS_OK;
}

static ParitasStatus replace_file(const char *path, const char *text, ParitasError *error) {
    ParitasOutputFile *file;
    PT_TRY(paritas_output_file_open(path, &file, error));
    FILE *stream = paritas_output_file_stream(file);
    // Hours of counts must also outlive a power cut. Committing reports a failed write.
    if (fputs(text, stream) >= 0 && fflush(stream) == 0)
        fdatasync(fileno(stream));
    return paritas_output_file_commit(file, error);
}

ParitasStatus pt_store_save(Store *store, const ParitasCurve *curve, ParitasError *error) {
    if (!store->path)
        return PARITAS_OK;
    char *text;
    PT_TRY(paritas_curve_text(curve, store->format, &text, error));
    const ParitasStatus status = replace_file(store->path, text, error);
    free(text);
    store->saved_at = pt_seconds();
    return status == PARITAS_OK ? lock(store, error) : status;
}

void pt_store_close(Store *store) {
    if (store->lock)
        (void)fclose(store->lock);
    paritas_curve_destroy(store->found);
    free(store->path);
}
