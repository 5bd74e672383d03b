#include "nr/block_plan.h"

#include <string.h>

#include "base/numbers.h"
#include "decode/tuning.h"

// Positions `first` to `end` are the items from `first` - `origin` on.
static void add_runs(PlanMap *map, int32_t z, int32_t first, int32_t end, int32_t origin) {
    while (first < end) {
        const int32_t length = PT_MIN(end - first, z - first % z);
        map->runs[map->run_count++] = (PlanRun){first, length, first - origin, 1};
        first += length;
    }
}

void pt_block_plan_init(BlockPlan *made, const BlockShape *shape, Arithmetic arithmetic) {
    const int32_t z = shape->lifting, punctured = PT_NR_PUNCTURED_COLUMNS * z;
    const int32_t message =
        pt_nr_message_columns(&(ParitasNrBlock){.base_graph = shape->base_graph});
    Plan *plan = &made->plan;
    *plan = (Plan){.code = &made->code,
                   .arithmetic = arithmetic,
                   .z = z,
                   .columns = message + shape->rows,
                   .stored_columns = message + PT_NR_CORE_ROWS,
                   .row_count = shape->rows,
                   .max_column_degree = shape->rows, // a bound
                   .rows = made->rows,
                   .edges = made->edges,
                   .input = {made->input, .length = (message + shape->rows) * z - punctured},
                   .known = {made->known, .length = message * z - shape->bits},
                   .output = {made->output, .length = shape->bits}};
    paritas_decoder_default_settings(&plan->settings);
    plan->settings.llr_type = PARITAS_LLR_INT16;

    add_runs(&plan->input, z, punctured, plan->stored_columns * z, punctured);
    for (int32_t row = PT_NR_CORE_ROWS; row < shape->rows; row++)
        if (!(shape->silent_rows >> row & 1))
            add_runs(&plan->input, z, (message + row) * z, (message + row + 1) * z, punctured);
    add_runs(&plan->known, z, shape->bits, message * z, shape->bits);
    add_runs(&plan->output, z, 0, shape->bits, 0);

    pt_nr_fill_graph(&made->graph, shape->base_graph, z, shape->rows);
    made->code = (ParitasCode){.graph = made->graph.graph};
    memset(made->rows, 0, sizeof made->rows);
    plan->skew = pt_tune_nr_rows(shape->base_graph, shape->rows, arithmetic, plan->rows);
    pt_plan_fill_rows(plan);
}

BlockShape pt_largest_shape(int32_t base_graph, int32_t lifting) {
    const ParitasNrBlock block = {.base_graph = base_graph, .lifting = lifting};
    return (BlockShape){base_graph, lifting, pt_nr_rows_reached(&block, pt_nr_full_buffer(&block)),
                        pt_nr_message_bits(&block), 0};
}
