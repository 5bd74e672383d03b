// Finds the circulants of a matrix that was given edge by edge.
#include <stdlib.h>

#include "code/build.h"

// How rows are grouped into blocks: consecutive, or every (rows / z)-th as in DVB-S2.
typedef struct Layout {
    int32_t z;
    bool interleaved;
} Layout;

static bool ends_in_staircase(const Graph *graph) {
    const int32_t first_parity = graph->columns - graph->rows;
    for (int32_t row = 0; row < graph->rows; row++) {
        int32_t steps = 0;
        PT_FOR_EDGES (edge, graph, row) {
            const int32_t parity = edge->column - first_parity;
            if (parity >= 0 && parity != row && parity != row - 1)
                return false;
            steps += parity >= 0;
        }
        if (steps != (row ? 2 : 1))
            return false;
    }
    return first_parity > 0;
}

static int compare_columns(const void *column, const void *edge) {
    return *(const int32_t *)column - ((const GraphEdge *)edge)->column;
}

// The edges of a row, without those of the staircase.
static int32_t cyclic_degree(const Graph *graph, Layout layout, int32_t row) {
    return pt_row_degree(graph, row) - (!layout.interleaved ? 0 : row ? 2 : 1);
}

static bool is_turned_copy(const Graph *graph, Layout layout, int32_t row, int32_t previous) {
    const int32_t degree = cyclic_degree(graph, layout, row);
    if (degree != cyclic_degree(graph, layout, previous))
        return false;
    for (int32_t i = 0; i < degree; i++) {
        int32_t column = graph->edges[graph->row_start[previous] + i].column + 1;
        column -= column % layout.z ? 0 : layout.z;
        if (!bsearch(&column, graph->edges + graph->row_start[row], (size_t)degree,
                     sizeof(GraphEdge), compare_columns))
            return false;
    }
    return true;
}

static bool fits(const Graph *graph, Layout layout) {
    const int32_t step = layout.interleaved ? graph->rows / layout.z : 1;
    for (int32_t row = step; row < graph->rows; row++) {
        if ((layout.interleaved || row % layout.z) &&
            !is_turned_copy(graph, layout, row, row - step))
            return false;
    }
    return true;
}

static Layout find_layout(const Graph *graph) {
    const bool staircase = ends_in_staircase(graph);
    for (int32_t z = PT_MIN(graph->rows, graph->columns); z > 1; z--) {
        if (graph->rows % z || graph->columns % z)
            continue;
        if (fits(graph, (Layout){z, false}))
            return (Layout){z, false};
        if (staircase && z < graph->rows && fits(graph, (Layout){z, true}))
            return (Layout){z, true};
    }
    return (Layout){1, false};
}

static ParitasStatus fold(Graph *graph, Layout layout, EdgeList *blocks, Arena *arena,
                          ParitasError *error) {
    const int32_t z = layout.z;
    PT_TRY(pt_edges_resize(blocks, graph->rows / z, graph->columns / z, z, error));
    for (int32_t block = 0; block < blocks->rows; block++) {
        const int32_t row = layout.interleaved ? block : block * z;
        const GraphEdge *edges = graph->edges + graph->row_start[row];
        for (int32_t i = 0; i < cyclic_degree(graph, layout, row); i++)
            PT_TRY(pt_edges_add(blocks, block, edges[i].column / z, edges[i].column % z, error));
    }
    if (layout.interleaved)
        PT_TRY(pt_edges_add_staircase(blocks, error));
    PT_TRY(pt_graph_from_edges(graph, blocks, arena, error));
    return layout.interleaved ? pt_graph_interleave(graph, arena, error) : PARITAS_OK;
}

ParitasStatus pt_graph_find_structure(Graph *graph, Arena *arena, ParitasError *error) {
    const Layout layout = find_layout(graph);
    if (layout.z == 1)
        return PARITAS_OK;
    EdgeList blocks = {0};
    const ParitasStatus status = fold(graph, layout, &blocks, arena, error);
    free(blocks.items);
    return status;
}
