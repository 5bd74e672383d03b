#include "support/ib_reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { KNOWN = 127, MAX_INPUTS = 128, ABSENT = -1 };

typedef struct Reference {
    const Plan *plan;
    const ParitasIbArrays *tables;
    int iteration, symbols, top;
    Arena arena;
    int *channel, *posteriors, *next; // by position
    int *syndrome;                    // by row position
    int *to_variable, *to_check;      // by edge and the row's lane
    int *inputs, *reads;              // of one check
} Reference;

static int *integers(Reference *r, int32_t count) {
    return pt_arena_alloc(&r->arena, (size_t)count, sizeof(int));
}

static int saturate(int value, int top) {
    return PT_MAX(PT_MIN(value, top), -top - 1);
}

static int reached(const uint8_t *thresholds, int count, int level) {
    int k = 0;
    while (k < count && level >= thresholds[k])
        k++;
    return k;
}

static int position_of(const Plan *plan, int32_t edge, int lane) {
    const PlanEdge *e = &plan->edges[edge];
    return e->gap_lane == lane ? ABSENT : e->column * plan->z + (lane + e->shift) % plan->z;
}

static int leaf_of(const Plan *plan, const PlanRow *row, int lane) {
    return row->leaf_column * plan->z + (lane + row->leaf_shift) % plan->z;
}

static int class_of(const int32_t *classes, int32_t index) {
    return classes ? classes[index] : 0;
}

// A value, or for look-up tables a symbol.
static int quantise(const Reference *r, float llr, uint32_t position) {
    const ParitasIbArrays *t = r->tables;
    const bool symbols = r->plan->settings.symbols;
    const int classes = 1 << (t->channel_bits - 1);
    const float gain = symbols ? 1 : (float)(1 / t->channel_step);
    const int level = (int)fminf(rintf(fabsf(llr) * gain), 127);
    const int magnitude = symbols ? PT_MIN(PT_MAX(level, 1), classes) - 1
                                  : reached(t->channel_thresholds, classes - 1, level);
    bool negative = (llr < 0) != r->plan->settings.positive_is_one;
    if (t->form != PARITAS_IB_LOOKUP)
        return level == 0 ? 0 : (negative ? -1 : 1) * t->channel_values[magnitude];
    const uint32_t spread = (position + 1) * 0x9E3779B1U;
    if (level == 0)
        negative = (spread ^ spread >> 15) * 0x85EBCA6BU >> 31;
    return negative ? classes - 1 - magnitude : classes + magnitude;
}

#define FOR_EACH_ITEM(map, position, index)                                                 \
    for (const PlanRun *run = (map).runs; run && run < (map).runs + (map).run_count; run++) \
        for (int32_t position = run->first, index = run->index;                             \
             (position) < run->first + run->length; (position)++, (index) += run->stride)

static void load(Reference *r, const float *llrs, const uint8_t *syndrome) {
    const Plan *plan = r->plan;
    const int32_t positions = plan->columns * plan->z;
    float *sums = pt_arena_alloc(&r->arena, (size_t)positions, sizeof *sums);
    FOR_EACH_ITEM(plan->input, position, index)
    sums[position] += llrs[index];
    for (int32_t p = 0; p < positions; p++)
        r->channel[p] = quantise(r, sums[p], (uint32_t)p);
    FOR_EACH_ITEM(plan->known, position, index)
    r->channel[position] = r->tables->form == PARITAS_IB_LOOKUP ? r->symbols - 1 : KNOWN;
    FOR_EACH_ITEM(plan->syndrome, position, index)
    r->syndrome[position] = syndrome[index / 8] >> (7 - index % 8) & 1;
    memcpy(r->posteriors, r->channel, (size_t)positions * sizeof(int));
    for (int32_t e = 0; e < plan->edge_count; e++)
        for (int lane = 0; lane < plan->z; lane++)
            if (position_of(plan, e, lane) != ABSENT)
                r->to_check[e * plan->z + lane] = r->channel[position_of(plan, e, lane)];
}

// The message to edge `skipped`, from the values in `inputs`.
static int rcq_message(const Reference *r, const PlanRow *row, int lane, int skipped) {
    const ParitasIbArrays *t = r->tables;
    const int leaf = row->leaf_column >= 0 ? r->channel[leaf_of(r->plan, row, lane)] : KNOWN;
    int least = PT_MIN(abs(leaf), PT_MIN(r->top, 63));
    bool negative = (leaf < 0) != r->syndrome[row->block_row * r->plan->z + lane];
    for (int j = 0; j < row->degree; j++)
        if (j != skipped) {
            least = PT_MIN(least, abs(r->inputs[j]));
            negative ^= r->inputs[j] < 0;
        }
    const ptrdiff_t classes = r->symbols / 2;
    const int table = r->iteration * t->row_classes + class_of(t->row_class, row->block_row);
    const int k = reached(t->thresholds + table * (classes - 1), (int)classes - 1, least);
    return (negative ? -1 : 1) * t->values[table * classes + k];
}

// Posteriors are read from `posteriors` and written to `next`. An edge that repeats a column leaves
// its change in `to_check`.
static void rcq_check(Reference *r, const PlanRow *row, int lane) {
    const Plan *plan = r->plan;
    const bool layered = plan->settings.schedule == PARITAS_LAYERED;
    for (int32_t j = 0, e = row->first_edge; j < row->degree; j++, e++) {
        const int position = position_of(plan, e, lane);
        r->inputs[j] = KNOWN;
        if (position == ABSENT)
            continue;
        r->reads[j] = r->posteriors[position];
        r->inputs[j] = saturate(r->reads[j] - r->to_variable[e * plan->z + lane], r->top);
    }
    for (int32_t j = 0, e = row->first_edge; j < row->degree; j++, e++) {
        const int position = position_of(plan, e, lane);
        if (position == ABSENT)
            continue;
        const int message = rcq_message(r, row, lane, j);
        const int after = saturate(r->inputs[j] + message, r->top);
        r->to_variable[e * plan->z + lane] = layered ? after - r->inputs[j] : message;
        if (!layered)
            r->next[position] += message;
        else if (plan->edges[e].repeat == 0)
            r->next[position] = after;
        else
            r->to_check[e * plan->z + lane] = saturate(after - r->reads[j], KNOWN);
    }
}

static void commit_layer(Reference *r, const PlanRow *row) {
    const Plan *plan = r->plan;
    for (int32_t e = row->first_edge; e < row->first_edge + row->degree; e++)
        for (int lane = 0; lane < plan->z; lane++) {
            const int p = position_of(plan, e, lane);
            if (p != ABSENT)
                r->posteriors[p] =
                    plan->edges[e].repeat == 0
                        ? r->next[p]
                        : saturate(r->posteriors[p] + r->to_check[e * plan->z + lane], KNOWN);
        }
}

static void rcq_iteration(Reference *r) {
    const Plan *plan = r->plan;
    const bool layered = plan->settings.schedule == PARITAS_LAYERED;
    const int32_t stored = plan->stored_columns * plan->z;
    memcpy(r->next, r->channel, (size_t)stored * sizeof(int));
    for (const PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++) {
        for (int lane = 0; lane < plan->z; lane++)
            rcq_check(r, row, lane);
        if (layered)
            commit_layer(r, row);
    }
    for (int32_t p = 0; p < stored && !layered; p++)
        r->posteriors[p] = saturate(r->next[p], r->top);
}

static const uint8_t *chain_of(const Reference *r, const uint8_t *tables, int32_t table_count,
                               const int32_t *chains, int class) {
    ptrdiff_t first = (ptrdiff_t)r->iteration * table_count;
    for (int c = 0; c < class; c++)
        first += chains[c];
    return tables + first * r->symbols * r->symbols;
}

static int fold(const Reference *r, const uint8_t *chain, const int *inputs, int count,
                int skipped) {
    int others[MAX_INPUTS] = {r->symbols - 1}, n = 0;
    for (int j = 0; j < count; j++)
        if (j != skipped)
            others[n++] = inputs[j];
    int state = others[0];
    if (n < 2)
        return chain[state * r->symbols + state];
    for (int j = 1; j < n; j++)
        state = chain[((j - 1) * r->symbols + state) * r->symbols + others[j]];
    return state;
}

static void lookup_check(Reference *r, const PlanRow *row, int lane) {
    const Plan *plan = r->plan;
    const ParitasIbArrays *t = r->tables;
    const uint8_t *chain = chain_of(r, t->check_tables, t->check_table_count, t->check_chains,
                                    class_of(t->row_class, row->block_row));
    const int head = row->leaf_column >= 0;
    const int flip = r->syndrome[row->block_row * plan->z + lane] ? r->symbols - 1 : 0;
    int inputs[MAX_INPUTS] = {head ? r->channel[leaf_of(plan, row, lane)] ^ flip : 0};
    for (int32_t j = 0, e = row->first_edge; j < row->degree; j++, e++)
        inputs[head + j] =
            position_of(plan, e, lane) == ABSENT ? r->symbols - 1 : r->to_check[e * plan->z + lane];
    for (int32_t j = 0, e = row->first_edge; j < row->degree; j++, e++)
        r->to_variable[e * plan->z + lane] =
            position_of(plan, e, lane) == ABSENT
                ? r->symbols / 2
                : fold(r, chain, inputs, head + row->degree, head + j) ^ (head ? 0 : flip);
}

static void lookup_column(Reference *r, int32_t column) {
    const Plan *plan = r->plan;
    const ParitasIbArrays *t = r->tables;
    const int class = class_of(t->column_class, column), z = plan->z, m = r->symbols;
    const uint8_t *chain =
        chain_of(r, t->variable_tables, t->variable_table_count, t->variable_chains, class);
    const int8_t *decide =
        t->decision_tables + (ptrdiff_t)(r->iteration * t->column_classes + class) * m * m;
    int edges[MAX_INPUTS], degree = 0;
    for (int32_t e = 0; e < plan->edge_count; e++)
        if (plan->edges[e].column == column)
            edges[degree++] = e;
    for (int lane = 0; lane < z; lane++) {
        int inputs[MAX_INPUTS] = {r->channel[column * z + lane]}, slots[MAX_INPUTS];
        for (int j = 0; j < degree; j++) {
            slots[j] = edges[j] * z + (lane + z - plan->edges[edges[j]].shift) % z;
            inputs[1 + j] = r->to_variable[slots[j]];
        }
        int last = inputs[0];
        for (int j = 0; j < degree; j++)
            last = r->to_check[slots[j]] = fold(r, chain, inputs, 1 + degree, 1 + j);
        r->posteriors[column * z + lane] = (int)decide[last * m + inputs[degree]];
    }
}

static void lookup_iteration(Reference *r) {
    const Plan *plan = r->plan;
    for (const PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++)
        for (int lane = 0; lane < plan->z; lane++)
            lookup_check(r, row, lane);
    for (int32_t column = 0; column < plan->stored_columns; column++)
        lookup_column(r, column);
}

// Gives the leaves their posteriors, and returns whether the frame is decoded.
static bool conclude(Reference *r) {
    const Plan *plan = r->plan;
    bool decoded = true;
    for (const PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++)
        for (int lane = 0; lane < plan->z; lane++) {
            int odd = r->syndrome[row->block_row * plan->z + lane], least = r->top;
            for (int32_t e = row->first_edge; e < row->first_edge + row->degree; e++) {
                const int p = position_of(plan, e, lane);
                odd ^= p != ABSENT && r->posteriors[p] < 0;
                least = p == ABSENT ? least : PT_MIN(least, abs(r->posteriors[p]));
            }
            if (row->leaf_column >= 0)
                r->posteriors[leaf_of(plan, row, lane)] = odd ? -least : least;
            else
                decoded &= !odd;
        }
    for (int32_t p = 0; p < plan->stored_columns * plan->z; p++)
        decoded &= r->posteriors[p] != 0;
    return decoded;
}

ParitasFrameResult ib_reference_decode(const Plan *plan, const ParitasIbArrays *tables,
                                       const float *llrs, const uint8_t *syndrome,
                                       int *posteriors) {
    const int32_t positions = plan->columns * plan->z;
    Reference r = {.plan = plan,
                   .tables = tables,
                   .symbols = 1 << tables->bits,
                   .top = (1 << (tables->posterior_bits - 1)) - 1};
    r.channel = integers(&r, positions);
    r.posteriors = integers(&r, positions);
    r.next = integers(&r, positions);
    r.syndrome = integers(&r, plan->row_count * plan->z);
    r.to_variable = integers(&r, plan->edge_count * plan->z);
    r.to_check = integers(&r, plan->edge_count * plan->z);
    r.inputs = integers(&r, plan->max_degree);
    r.reads = integers(&r, plan->max_degree);
    load(&r, llrs, syndrome);
    bool decoded = false;
    for (; r.iteration < plan->settings.iterations && !(decoded && r.iteration >= plan->first_test);
         r.iteration++) {
        (tables->form == PARITAS_IB_LOOKUP ? lookup_iteration : rcq_iteration)(&r);
        decoded = conclude(&r);
    }
    for (int32_t p = 0; p < positions; p++)
        posteriors[pt_column_at(&plan->code->graph, p)] = r.posteriors[p];
    pt_arena_free(&r.arena);
    return (ParitasFrameResult){.status = decoded ? PARITAS_FRAME_DECODED : PARITAS_FRAME_FAILED,
                                .iterations = r.iteration};
}
