// Tunings as JSON files, and as objects that own their arrays.
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json_file.h"
#include "decode/tuning.h"
#include "paritas/file.h"
#include "paritas/tuning.h"

static const JsonFormat FORMAT = {"paritas-tuning", "tuning", 1, 16};

// Sets `*complete` to false if memory runs out.
static const void *copied(Arena *arena, const void *source, size_t bytes, bool *complete) {
    void *copy = source ? pt_arena_alloc(arena, bytes, 1) : NULL;
    *complete &= copy || !source;
    return copy ? memcpy(copy, source, bytes) : NULL;
}

ParitasStatus pt_tuning_copy(const ParitasTuning *source, ParitasTuning **copy,
                             ParitasError *error) {
    ParitasTuning *t = calloc(1, sizeof *t);
    if (!t)
        return PT_OUT_OF_MEMORY(error);
    const size_t count = (size_t)source->count, rows = (size_t)source->block_rows;
    bool complete = true;
    t->block_rows = source->block_rows;
    t->count = source->count;
    t->skew = source->skew;
    t->code = copied(&t->arena, source->code, strlen(source->code) + 1, &complete);
    t->order = copied(&t->arena, source->order, rows * sizeof *t->order, &complete);
    t->degrees = copied(&t->arena, source->degrees, count * sizeof *t->degrees, &complete);
    t->weights = copied(&t->arena, source->weights, count * sizeof *t->weights, &complete);
    t->offsets = copied(&t->arena, source->offsets, count * sizeof *t->offsets, &complete);
    if (!complete) {
        paritas_tuning_destroy(t);
        return PT_OUT_OF_MEMORY(error);
    }
    *copy = t;
    return PARITAS_OK;
}

void paritas_tuning_destroy(ParitasTuning *tuning) {
    if (tuning)
        pt_arena_free(&tuning->arena);
    free(tuning);
}

typedef struct Reader {
    const char *path;
    Arena arena;
    ParitasError *error;
} Reader;

static ParitasStatus check_length(Reader *reader, const char *key, const json_t *list,
                                  int32_t count) {
    PT_REQUIRE(json_is_array(list) && json_array_size(list) == (size_t)count, reader->error,
               "%s: \"%s\" must be a list of %d numbers", reader->path, key, count);
    return PARITAS_OK;
}

static ParitasStatus read_reals(Reader *reader, const char *key, const json_t *list, int32_t count,
                                double least, double most, const float **result) {
    float *values = NULL;
    PT_TRY(check_length(reader, key, list, count));
    PT_ALLOC(&reader->arena, values, count, reader->error);
    for (int32_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(list, (size_t)i);
        const double value = json_number_value(item);
        PT_REQUIRE(json_is_number(item) && value >= least && value <= most, reader->error,
                   "%s: item %d of \"%s\" must be a number from %g to %g", reader->path, i + 1, key,
                   least, most);
        values[i] = (float)value;
    }
    *result = values;
    return PARITAS_OK;
}

static ParitasStatus read_integers(Reader *reader, const char *key, const json_t *list,
                                   int32_t count, int32_t most, const int32_t **result) {
    int32_t *values = NULL;
    PT_TRY(check_length(reader, key, list, count));
    PT_ALLOC(&reader->arena, values, count, reader->error);
    for (int32_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(list, (size_t)i);
        const json_int_t value = json_integer_value(item);
        PT_REQUIRE(json_is_integer(item) && value >= 0 && value <= most, reader->error,
                   "%s: item %d of \"%s\" must be a whole number from 0 to %d", reader->path, i + 1,
                   key, most);
        values[i] = (int32_t)value;
    }
    *result = values;
    return PARITAS_OK;
}

static ParitasStatus read_order(Reader *reader, const json_t *list, ParitasTuning *tuning) {
    const int32_t rows = tuning->block_rows;
    bool *seen = NULL;
    PT_TRY(read_integers(reader, "order", list, rows, rows - 1, &tuning->order));
    PT_ALLOC(&reader->arena, seen, rows, reader->error);
    for (const int32_t *row = tuning->order; row < tuning->order + rows; row++) {
        PT_REQUIRE(!seen[*row], reader->error, "%s: \"order\" has row %d twice", reader->path,
                   *row);
        seen[*row] = true;
    }
    return PARITAS_OK;
}

static ParitasStatus read_degrees(Reader *reader, const json_t *list, ParitasTuning *tuning) {
    tuning->count = (int32_t)json_array_size(list);
    PT_REQUIRE(tuning->count > 0, reader->error, "%s: \"degrees\" must be a list of numbers",
               reader->path);
    PT_TRY(read_integers(reader, "degrees", list, tuning->count, INT32_MAX, &tuning->degrees));
    for (int32_t i = 1; i < tuning->count; i++)
        PT_REQUIRE(tuning->degrees[i] > tuning->degrees[i - 1], reader->error,
                   "%s: \"degrees\" must rise", reader->path);
    return PARITAS_OK;
}

static ParitasStatus read_tuning(Reader *reader, json_t *root, ParitasTuning **tuning) {
    ParitasTuning t = {.code = "a code"};
    json_int_t rows = 0;
    json_t *order = NULL, *degrees = NULL, *weights = NULL, *offsets = NULL, *other = NULL;
    double skew = 0;
    json_error_t cause;
    PT_REQUIRE(json_unpack_ex(root, &cause, JSON_STRICT, "{so so s?o s?s sI s?o s?o so s?o s?F}",
                              "format", &other, "version", &other, "comment", &other, "code",
                              &t.code, "block_rows", &rows, "order", &order, "degrees", &degrees,
                              "weights", &weights, "offsets", &offsets, "skew", &skew) == 0,
               reader->error, "%s: %s", reader->path, cause.text);
    PT_REQUIRE(rows >= 1 && rows <= INT32_MAX, reader->error,
               "%s: \"block_rows\" must be from 1 to %d", reader->path, INT32_MAX);
    PT_REQUIRE(skew >= 0 && skew <= 1, reader->error, "%s: \"skew\" must be from 0 to 1",
               reader->path);
    t.skew = (float)skew;
    t.count = t.block_rows = (int32_t)rows;
    if (order)
        PT_TRY(read_order(reader, order, &t));
    if (degrees)
        PT_TRY(read_degrees(reader, degrees, &t));
    PT_TRY(read_reals(reader, "weights", weights, t.count, 0.01, 1, &t.weights));
    if (offsets)
        PT_TRY(read_reals(reader, "offsets", offsets, t.count, 0, 4, &t.offsets));
    return pt_tuning_copy(&t, tuning, reader->error);
}

ParitasStatus paritas_tuning_load(const char *path, ParitasTuning **tuning, ParitasError *error) {
    PT_REQUIRE(path && tuning, error, "the path and the place for the tuning must not be NULL");
    *tuning = NULL;
    Reader reader = {.path = path, .error = error};
    json_t *root = NULL;
    ParitasStatus status = pt_json_load(path, &FORMAT, &root, error);
    if (status == PARITAS_OK)
        status = read_tuning(&reader, root, tuning);
    json_decref(root);
    pt_arena_free(&reader.arena);
    return status;
}

// Whichever array is not NULL. NULL if memory runs out.
static json_t *make_list(const int32_t *integers, const float *reals, int32_t count) {
    json_t *list = json_array();
    for (int32_t i = 0; i < count; i++)
        if (json_array_append_new(list,
                                  integers ? json_integer(integers[i]) : json_real(reals[i]))) {
            json_decref(list);
            return NULL;
        }
    return list;
}

// One line for each key, so that the file is easy to edit. Releases the value.
static bool write_key(FILE *stream, const char *key, json_t *value) {
    if (!value)
        return false;
    fprintf(stream, ",\n  \"%s\": ", key);
    json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    json_decref(value);
    return true;
}

ParitasStatus paritas_tuning_write(const ParitasTuning *tuning, FILE *stream, ParitasError *error) {
    PT_REQUIRE(tuning && stream, error, "the tuning and the stream must not be NULL");
    const ParitasTuning *t = tuning;
    fprintf(stream, "{\n  \"format\": \"%s\",\n  \"version\": %d", FORMAT.name, FORMAT.version);
    write_key(stream, "code", json_string(t->code)); // left out if it is a path that is not UTF-8
    if (!write_key(stream, "block_rows", json_integer(t->block_rows)) ||
        (t->order && !write_key(stream, "order", make_list(t->order, NULL, t->block_rows))) ||
        (t->degrees && !write_key(stream, "degrees", make_list(t->degrees, NULL, t->count))) ||
        !write_key(stream, "weights", make_list(NULL, t->weights, t->count)) ||
        (t->offsets && !write_key(stream, "offsets", make_list(NULL, t->offsets, t->count))) ||
        (t->skew > 0 && !write_key(stream, "skew", json_real(t->skew))))
        return PT_OUT_OF_MEMORY(error);
    fputs("\n}\n", stream);
    if (ferror(stream))
        return PT_FAIL(error, PARITAS_ERROR_SYSTEM, "cannot write the tuning: %s", strerror(errno));
    return PARITAS_OK;
}

ParitasStatus paritas_tuning_save(const ParitasTuning *tuning, const char *path,
                                  ParitasError *error) {
    ParitasOutputFile *file = NULL;
    PT_TRY(paritas_output_file_open(path, &file, error));
    const ParitasStatus status =
        paritas_tuning_write(tuning, paritas_output_file_stream(file), error);
    if (status == PARITAS_OK)
        return paritas_output_file_commit(file, error);
    paritas_output_file_discard(file);
    return status;
}
