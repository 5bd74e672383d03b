// Codes from the caller's arrays.
#include "code/build.h"

typedef struct Arrays {
    int32_t rows, columns, z;
    size_t count;
    const int32_t *edge_rows, *row_start, *edge_columns, *shifts;
} Arrays;

static ParitasStatus build_from_edges(ParitasCode *code, EdgeList *edges, const void *source,
                                      ParitasError *error) {
    const Arrays *arrays = source;
    PT_TRY(pt_edges_resize(edges, arrays->rows, arrays->columns, 1, error));
    PT_REQUIRE(arrays->count <= PARITAS_MAX_EDGES, error, "%zu edges are past the limit of %d",
               arrays->count, PARITAS_MAX_EDGES);
    PT_REQUIRE(arrays->count == 0 || (arrays->edge_rows && arrays->edge_columns), error,
               "an array of edges is NULL");
    for (size_t i = 0; i < arrays->count; i++)
        PT_TRY(pt_edges_add(edges, arrays->edge_rows[i], arrays->edge_columns[i], 0, error));
    return pt_graph_from_edges(&code->graph, edges, &code->arena, error);
}

static ParitasStatus build_from_rows(ParitasCode *code, EdgeList *edges, const void *source,
                                     ParitasError *error) {
    const Arrays *arrays = source;
    const int32_t *start = arrays->row_start;
    PT_TRY(pt_edges_resize(edges, arrays->rows, arrays->columns, 1, error));
    PT_REQUIRE(start && (arrays->edge_columns || start[arrays->rows] == 0), error,
               "an array of the rows is NULL");
    PT_REQUIRE(start[0] == 0, error, "row_start[0] is %d, but must be 0", start[0]);
    for (int32_t row = 0; row < arrays->rows; row++)
        PT_REQUIRE(start[row] <= start[row + 1], error, "row_start falls after row %d", row);
    for (int32_t row = 0; row < arrays->rows; row++) {
        for (int32_t i = start[row]; i < start[row + 1]; i++)
            PT_TRY(pt_edges_add(edges, row, arrays->edge_columns[i], 0, error));
    }
    return pt_graph_from_edges(&code->graph, edges, &code->arena, error);
}

static ParitasStatus build_from_base(ParitasCode *code, EdgeList *edges, const void *source,
                                     ParitasError *error) {
    const Arrays *arrays = source;
    PT_TRY(pt_edges_resize(edges, arrays->rows, arrays->columns, arrays->z, error));
    PT_REQUIRE(arrays->shifts, error, "the array of shifts is NULL");
    const int32_t *shift = arrays->shifts;
    for (int32_t row = 0; row < arrays->rows; row++) {
        for (int32_t column = 0; column < arrays->columns; column++, shift++) {
            PT_REQUIRE(*shift >= -1, error,
                       "the shift in row %d, column %d is %d; only -1 may be negative", row, column,
                       *shift);
            if (*shift >= 0)
                PT_TRY(pt_edges_add(edges, row, column, *shift, error));
        }
    }
    return pt_graph_from_edges(&code->graph, edges, &code->arena, error);
}

ParitasStatus paritas_code_from_edges(int32_t rows, int32_t columns, size_t edges,
                                      const int32_t *edge_rows, const int32_t *edge_columns,
                                      const ParitasCodeSettings *settings, ParitasCode **code,
                                      ParitasError *error) {
    const Arrays arrays = {rows, columns, .count = edges, .edge_rows = edge_rows,
                           .edge_columns = edge_columns};
    return pt_code_create("matrix", build_from_edges, &arrays, settings, code, error);
}

ParitasStatus paritas_code_from_rows(int32_t rows, int32_t columns, const int32_t *row_start,
                                     const int32_t *edge_columns,
                                     const ParitasCodeSettings *settings, ParitasCode **code,
                                     ParitasError *error) {
    const Arrays arrays = {rows, columns, .row_start = row_start, .edge_columns = edge_columns};
    return pt_code_create("matrix", build_from_rows, &arrays, settings, code, error);
}

ParitasStatus paritas_code_from_base(int32_t block_rows, int32_t block_columns, int32_t lifting,
                                     const int32_t *shifts, const ParitasCodeSettings *settings,
                                     ParitasCode **code, ParitasError *error) {
    const Arrays arrays = {block_rows, block_columns, lifting, .shifts = shifts};
    return pt_code_create("matrix", build_from_base, &arrays, settings, code, error);
}
