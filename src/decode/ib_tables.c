#include "decode/ib_tables.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/error.h"
#include "base/numbers.h"

enum { MAX_ITEMS = 1 << 26 }; // of one array

const char *const pt_ib_forms[] = {"rcq", "lookup", "offset-min-sum", NULL};

#define FIELD(name, item, optional, ...)                          \
    (IbField) {                                                   \
#name, offsetof(ParitasIbArrays, name), item, optional, { \
            __VA_ARGS__                                           \
        }                                                         \
    }

int pt_ib_fields(const ParitasIbArrays *a, IbField *fields) {
    const int32_t m = 1 << a->bits, k = m / 2, c = 1 << (a->channel_bits - 1), n = a->iterations;
    IbField *next = fields;
    *next++ = FIELD(information, PT_IB_DOUBLE, true, n, -1);
    *next++ = FIELD(channel_thresholds, PT_IB_UINT8, false, c - 1, -1);
    *next++ = FIELD(channel_values, PT_IB_UINT8, false, c, -1);
    *next++ = FIELD(row_class, PT_IB_INT32, true, a->rows, -1);
    if (a->form != PARITAS_IB_LOOKUP) {
        *next++ = FIELD(row_order, PT_IB_INT32, true, a->rows, -1);
        *next++ = FIELD(thresholds, PT_IB_UINT8, false, n, a->row_classes, k - 1, -1);
        *next++ = FIELD(values, PT_IB_UINT8, false, n, a->row_classes, k, -1);
        return (int)(next - fields);
    }
    *next++ = FIELD(column_class, PT_IB_INT32, true, a->columns, -1);
    *next++ = FIELD(check_chains, PT_IB_INT32, false, a->row_classes, -1);
    *next++ = FIELD(variable_chains, PT_IB_INT32, false, a->column_classes, -1);
    *next++ = FIELD(check_tables, PT_IB_UINT8, false, n, a->check_table_count, m, m);
    *next++ = FIELD(variable_tables, PT_IB_UINT8, false, n, a->variable_table_count, m, m);
    *next++ = FIELD(decision_tables, PT_IB_INT8, false, n, a->column_classes, m, m);
    return (int)(next - fields);
}

size_t pt_ib_field_items(const IbField *field) {
    size_t items = 1;
    for (size_t i = 0; i < PT_COUNT(field->shape) && field->shape[i] >= 0; i++)
        items *= (size_t)field->shape[i];
    return items;
}

size_t pt_ib_item_bytes(IbItem item) {
    return item == PT_IB_DOUBLE ? sizeof(double) : item == PT_IB_INT32 ? sizeof(int32_t) : 1;
}

#define REQUIRE_RANGE(field, low, high)                                                \
    PT_REQUIRE(a->field >= (low) && a->field <= (high), error,                         \
               #field " must be from %g to %g, not %g", (double)(low), (double)(high), \
               (double)a->field)

static ParitasStatus check_lookup_sizes(const ParitasIbArrays *a, ParitasError *error) {
    PT_REQUIRE(a->schedule == PARITAS_FLOODING && !a->row_order, error,
               "look-up tables need the flooding schedule and the natural row order");
    PT_REQUIRE(a->channel_bits == a->bits, error,
               "look-up tables need as many channel bits as message bits (%d), not %d", a->bits,
               a->channel_bits);
    REQUIRE_RANGE(column_classes, 1, a->columns);
    REQUIRE_RANGE(check_table_count, 1, MAX_ITEMS);
    REQUIRE_RANGE(variable_table_count, 1, MAX_ITEMS);
    return PARITAS_OK;
}

ParitasStatus pt_ib_check_sizes(const ParitasIbArrays *a, ParitasError *error) {
    PT_REQUIRE((unsigned)a->form <= PARITAS_IB_OFFSET_MIN_SUM, error, "unknown form of tables");
    PT_REQUIRE((unsigned)a->schedule <= PARITAS_FLOODING, error, "unknown schedule");
    REQUIRE_RANGE(iterations, 1, PT_IB_MAX_ITERATIONS);
    REQUIRE_RANGE(bits, 2, a->form == PARITAS_IB_OFFSET_MIN_SUM ? 6 : 5);
    REQUIRE_RANGE(channel_bits, 2, 6);
    REQUIRE_RANGE(posterior_bits, PT_MAX(a->bits, a->channel_bits), 8);
    REQUIRE_RANGE(step, 1e-6, 1e6);
    REQUIRE_RANGE(channel_step, 1e-6, 1e6);
    REQUIRE_RANGE(rows, 1, MAX_ITEMS);
    REQUIRE_RANGE(columns, 1, MAX_ITEMS);
    REQUIRE_RANGE(row_classes, 1, a->rows);
    if (a->form == PARITAS_IB_LOOKUP)
        PT_TRY(check_lookup_sizes(a, error));
    IbField fields[PT_IB_MAX_FIELDS];
    for (int f = pt_ib_fields(a, fields) - 1; f >= 0; f--)
        PT_REQUIRE(pt_ib_field_items(&fields[f]) <= MAX_ITEMS, error,
                   "%s would have more than %d entries", fields[f].name, MAX_ITEMS);
    return PARITAS_OK;
}

// `lists` lists of `length` entries, each within low .. high and, if asked, never falling.
static ParitasStatus check_bytes(const char *name, const uint8_t *items, size_t lists,
                                 size_t length, int low, int high, bool rising,
                                 ParitasError *error) {
    for (size_t i = 0; i < lists * length; i++) {
        PT_REQUIRE(items[i] >= low && items[i] <= high, error,
                   "entry %zu of %s must be from %d to %d, not %d", i, name, low, high, items[i]);
        PT_REQUIRE(!rising || i % length == 0 || items[i] >= items[i - 1], error,
                   "entry %zu of %s is below the one before it", i, name);
    }
    return PARITAS_OK;
}

static ParitasStatus check_indices(const char *name, const int32_t *items, int32_t count,
                                   int32_t limit, ParitasError *error) {
    for (int32_t i = 0; items && i < count; i++)
        PT_REQUIRE(items[i] >= 0 && items[i] < limit, error,
                   "entry %d of %s must be from 0 to %d, not %d", i, name, limit - 1, items[i]);
    return PARITAS_OK;
}

static ParitasStatus check_order(const ParitasIbArrays *a, ParitasError *error) {
    PT_TRY(check_indices("row_order", a->row_order, a->rows, a->rows, error));
    bool *seen = calloc((size_t)a->rows, sizeof *seen);
    if (!seen)
        return PT_OUT_OF_MEMORY(error);
    int32_t i = 0;
    for (; i < a->rows && !seen[a->row_order[i]]; i++)
        seen[a->row_order[i]] = true;
    free(seen);
    PT_REQUIRE(i == a->rows, error, "row_order lists row %d twice", a->row_order[i]);
    return PARITAS_OK;
}

static ParitasStatus check_rcq(const ParitasIbArrays *a, ParitasError *error) {
    const size_t tables = (size_t)a->iterations * (size_t)a->row_classes;
    const size_t k = (size_t)1 << (a->bits - 1);
    PT_TRY(check_bytes("thresholds", a->thresholds, tables, k - 1, 1, PT_IB_LEVELS, true, error));
    PT_TRY(check_bytes("values", a->values, tables, k, 0, PT_IB_LEVELS - 1, false, error));
    for (size_t t = 0; t < tables; t++)
        PT_REQUIRE(a->values[t * k] == 0, error,
                   "entry %zu of values must be 0, as the first of its table", t * k);
    return a->row_order ? check_order(a, error) : PARITAS_OK;
}

static ParitasStatus check_chains(const char *side, const int32_t *chains, int32_t classes,
                                  int32_t table_count, ParitasError *error) {
    int64_t total = 0;
    for (int32_t c = 0; c < classes; c++) {
        PT_REQUIRE(chains[c] >= 1 && chains[c] <= PT_IB_MAX_LOOKUP_DEGREE, error,
                   "entry %d of %s_chains must be from 1 to %d, not %d", c, side,
                   PT_IB_MAX_LOOKUP_DEGREE, chains[c]);
        total += chains[c];
    }
    PT_REQUIRE(total == table_count, error, "%s_chains add up to %lld, but %s_table_count is %d",
               side, (long long)total, side, table_count);
    return PARITAS_OK;
}

static ParitasStatus check_lookup(const ParitasIbArrays *a, ParitasError *error) {
    const size_t entries = (size_t)a->iterations << 2 * a->bits;
    const int top = (1 << a->bits) - 1;
    PT_TRY(check_indices("column_class", a->column_class, a->columns, a->column_classes, error));
    PT_TRY(check_chains("check", a->check_chains, a->row_classes, a->check_table_count, error));
    PT_TRY(check_chains("variable", a->variable_chains, a->column_classes, a->variable_table_count,
                        error));
    PT_TRY(check_bytes("check_tables", a->check_tables, (size_t)a->check_table_count, entries, 0,
                       top, false, error));
    PT_TRY(check_bytes("variable_tables", a->variable_tables, (size_t)a->variable_table_count,
                       entries, 0, top, false, error));
    PT_REQUIRE(!memchr(a->decision_tables, INT8_MIN, (size_t)a->column_classes * entries), error,
               "decision_tables must be from -127 to 127");
    return PARITAS_OK;
}

ParitasStatus pt_ib_check_contents(const ParitasIbArrays *arrays, ParitasError *error) {
    ParitasIbArrays a = *arrays;
    IbField fields[PT_IB_MAX_FIELDS];
    for (int f = pt_ib_fields(&a, fields) - 1; f >= 0; f--)
        PT_REQUIRE(fields[f].optional || *pt_ib_field_slot(&a, &fields[f]), error, "%s is missing",
                   fields[f].name);
    const size_t c = (size_t)1 << (a.channel_bits - 1);
    PT_TRY(check_bytes("channel_thresholds", a.channel_thresholds, 1, c - 1, 1,
                       PT_IB_CHANNEL_LEVELS - 1, true, error));
    PT_TRY(check_bytes("channel_values", a.channel_values, 1, c, 0,
                       (1 << (a.posterior_bits - 1)) - 1, true, error));
    PT_TRY(check_indices("row_class", a.row_class, a.rows, a.row_classes, error));
    return a.form == PARITAS_IB_LOOKUP ? check_lookup(&a, error) : check_rcq(&a, error);
}

ParitasStatus pt_ib_own_arrays(ParitasIbArrays *arrays, Arena *arena, ParitasError *error) {
    ParitasIbArrays given = *arrays;
    // The other form's arrays are not read, so they may point anywhere.
    arrays->thresholds = arrays->values = arrays->check_tables = arrays->variable_tables = NULL;
    arrays->column_class = arrays->check_chains = arrays->variable_chains = NULL;
    arrays->decision_tables = NULL;
    IbField fields[PT_IB_MAX_FIELDS];
    for (int f = pt_ib_fields(arrays, fields) - 1; f >= 0; f--) {
        const void *source = *pt_ib_field_slot(&given, &fields[f]);
        const size_t bytes = pt_ib_field_items(&fields[f]) * pt_ib_item_bytes(fields[f].item);
        if (!source)
            continue;
        char *copy = NULL;
        PT_ALLOC(arena, copy, bytes + 64, error); // a vector may read past a small table
        *pt_ib_field_slot(arrays, &fields[f]) = memcpy(copy, source, bytes);
    }
    return PARITAS_OK;
}

uint64_t pt_ib_checksum(const ParitasIbArrays *arrays) {
    ParitasIbArrays a = *arrays;
    const double scalars[] = {a.schedule,       a.iterations, a.bits,        a.channel_bits,
                              a.posterior_bits, a.step,       a.channel_step};
    uint64_t hash = XXH64(scalars, sizeof scalars, 0);
    IbField fields[PT_IB_MAX_FIELDS];
    for (int f = 0, count = pt_ib_fields(&a, fields); f < count; f++) {
        const void *items = *pt_ib_field_slot(&a, &fields[f]);
        if (items && fields[f].item != PT_IB_DOUBLE)
            hash = XXH64(items, pt_ib_field_items(&fields[f]) * pt_ib_item_bytes(fields[f].item),
                         hash);
    }
    return hash;
}

static uint64_t hash_runs(const ColumnRun *runs, int32_t count, uint64_t seed) {
    return count > 0 ? XXH64(runs, (size_t)count * sizeof *runs, seed) : seed + 1;
}

uint64_t pt_ib_code_hash(const ParitasCode *code) {
    const Graph *graph = &code->graph;
    const int32_t sizes[] = {graph->z, graph->rows, graph->columns};
    uint64_t hash = XXH64(sizes, sizeof sizes, 0);
    hash = XXH64(graph->row_start, ((size_t)graph->rows + 1) * sizeof *graph->row_start, hash);
    hash = XXH64(graph->edges, (size_t)graph->row_start[graph->rows] * sizeof *graph->edges, hash);
    return hash_runs(code->known, code->known_runs, hash_runs(code->sent, code->sent_runs, hash));
}

ParitasStatus paritas_ib_from_arrays(const ParitasCode *code, const ParitasIbArrays *arrays,
                                     ParitasIbTables **tables, ParitasError *error) {
    PT_REQUIRE(code && arrays && tables, error,
               "the code, the arrays and the place for the tables must not be NULL");
    *tables = NULL;
    PT_REQUIRE(arrays->rows == code->graph.rows && arrays->columns == code->graph.columns, error,
               "the tables have %d rows and %d columns, but the code's base graph has %d and %d",
               arrays->rows, arrays->columns, code->graph.rows, code->graph.columns);
    PT_TRY(pt_ib_check_sizes(arrays, error));
    PT_TRY(pt_ib_check_contents(arrays, error));
    ParitasIbTables *created = calloc(1, sizeof *created);
    if (!created)
        return PT_OUT_OF_MEMORY(error);
    created->arrays = *arrays;
    created->code_hash = pt_ib_code_hash(code);
    const char *slash = strrchr(code->info.name, '/');
    snprintf(created->code_name, sizeof created->code_name, "%s",
             slash ? slash + 1 : code->info.name);
    const ParitasStatus status = pt_ib_own_arrays(&created->arrays, &created->arena, error);
    if (status == PARITAS_OK)
        *tables = created;
    else
        paritas_ib_destroy(created);
    return status;
}

const ParitasIbArrays *paritas_ib_arrays(const ParitasIbTables *tables) {
    return &tables->arrays;
}

void paritas_ib_destroy(ParitasIbTables *tables) {
    if (!tables)
        return;
    pt_arena_free(&tables->arena);
    free(tables);
}
