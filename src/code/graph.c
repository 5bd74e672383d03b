// Collecting edges into a graph, and other views of a graph.
#include <stdlib.h>

#include "code/build.h"

ParitasStatus pt_edges_resize(EdgeList *list, int64_t rows, int64_t columns, int64_t z,
                              ParitasError *error) {
    PT_REQUIRE(z > 0, error, "the lifting size is %lld, but must be at least 1", (long long)z);
    PT_REQUIRE(rows > 0 && columns > 0, error, "a matrix of %lld rows and %lld columns is empty",
               (long long)rows, (long long)columns);
    PT_REQUIRE(rows <= PARITAS_MAX_ROWS / z && columns <= PARITAS_MAX_COLUMNS / z, error,
               "a matrix of %.0f rows and %.0f columns is past the limit of %d of each",
               (double)rows * (double)z, (double)columns * (double)z, PARITAS_MAX_COLUMNS);
    list->rows = (int32_t)rows;
    list->columns = (int32_t)columns;
    list->z = (int32_t)z;
    return PARITAS_OK;
}

ParitasStatus pt_edges_add(EdgeList *list, int64_t row, int64_t column, int64_t shift,
                           ParitasError *error) {
    PT_REQUIRE(row >= 0 && row < list->rows && column >= 0 && column < list->columns, error,
               "row %lld, column %lld (from 0) is outside the %d x %d matrix", (long long)row,
               (long long)column, list->rows, list->columns);
    PT_REQUIRE((list->count + 1) * (size_t)list->z <= PARITAS_MAX_EDGES, error,
               "the matrix is past the limit of %d edges", PARITAS_MAX_EDGES);
    if (list->count == list->capacity) {
        const size_t capacity = PT_MAX(2 * list->capacity, 1024);
        Circulant *items = realloc(list->items, capacity * sizeof *items);
        if (!items)
            return PT_OUT_OF_MEMORY(error);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] =
        (Circulant){(int32_t)row, (int32_t)column, (int32_t)(shift % list->z), list->line};
    return PARITAS_OK;
}

static int compare_edges(const void *first, const void *second) {
    const GraphEdge *a = first;
    const GraphEdge *b = second;
    return a->column != b->column ? a->column - b->column : a->shift - b->shift;
}

// Returns the index of the first edge that does not follow its predecessor, or `count`.
static int32_t rising_edges(const GraphEdge *edges, int32_t count) {
    int32_t i = PT_MIN(1, count);
    while (i < count && compare_edges(&edges[i - 1], &edges[i]) < 0)
        i++;
    return i;
}

static ParitasStatus sort_rows(Graph *graph, EdgeList *list, ParitasError *error) {
    for (int32_t row = 0; row < graph->rows; row++) {
        GraphEdge *edges = graph->edges + graph->row_start[row];
        const int32_t degree = pt_row_degree(graph, row);
        if (rising_edges(edges, degree) == degree)
            continue;
        qsort(edges, (size_t)degree, sizeof *edges, compare_edges);
        const int32_t rising = rising_edges(edges, degree);
        if (rising == degree)
            continue;
        for (const Circulant *item = list->items; item < list->items + list->count; item++) {
            if (item->row == row && item->column == edges[rising].column)
                list->line = item->line;
        }
        return PT_FAIL(error, PARITAS_ERROR_INPUT,
                       "the one in row %d, column %d (counted from 0) is given twice", row,
                       edges[rising].column);
    }
    return PARITAS_OK;
}

// row_start has room for one more item, which a counting sort needs.
static ParitasStatus allocate(Graph *graph, int32_t rows, int32_t columns, int32_t z, size_t edges,
                              Arena *arena, ParitasError *error) {
    *graph = (Graph){.z = z, .rows = rows, .columns = columns, .gap_edge = -1};
    PT_ALLOC(arena, graph->row_start, rows + 2, error);
    PT_ALLOC(arena, graph->edges, edges, error);
    return PARITAS_OK;
}

// From the degree of row r in row_start[r + 2] to its start in row_start[r + 1].
static void accumulate_degrees(Graph *graph) {
    for (int32_t row = 0; row < graph->rows; row++)
        graph->row_start[row + 2] += graph->row_start[row + 1];
}

ParitasStatus pt_graph_from_edges(Graph *graph, EdgeList *list, Arena *arena, ParitasError *error) {
    PT_TRY(allocate(graph, list->rows, list->columns, list->z, list->count, arena, error));
    for (size_t i = 0; i < list->count; i++)
        graph->row_start[list->items[i].row + 2]++;
    accumulate_degrees(graph);
    for (size_t i = 0; i < list->count; i++) {
        const Circulant *item = &list->items[i];
        graph->edges[graph->row_start[item->row + 1]++] = (GraphEdge){item->column, item->shift};
    }
    return sort_rows(graph, list, error);
}

ParitasStatus pt_graph_transpose(Graph *transposed, const Graph *graph, Arena *arena,
                                 ParitasError *error) {
    const int32_t count = graph->row_start[graph->rows];
    PT_TRY(
        allocate(transposed, graph->columns, graph->rows, graph->z, (size_t)count, arena, error));
    for (int32_t i = 0; i < count; i++)
        transposed->row_start[graph->edges[i].column + 2]++;
    accumulate_degrees(transposed);
    for (int32_t row = 0; row < graph->rows; row++) {
        PT_FOR_EDGES (edge, graph, row)
            transposed->edges[transposed->row_start[edge->column + 1]++] =
                (GraphEdge){row, edge->shift};
    }
    return PARITAS_OK;
}

int64_t pt_graph_edges(const Graph *graph) {
    return (int64_t)graph->row_start[graph->rows] * graph->z - (graph->gap_edge >= 0);
}

int32_t pt_graph_row(const Graph *graph, int32_t row, int32_t *columns) {
    const int32_t z = graph->z;
    const int32_t block = graph->row_at ? row % graph->rows : row / z;
    const int32_t lane = graph->row_at ? row / graph->rows : row % z;
    int32_t count = 0;
    PT_FOR_EDGES (edge, graph, block) {
        const int32_t turned = lane + edge->shift;
        if (edge - graph->edges != graph->gap_edge || lane != graph->gap_lane)
            columns[count++] =
                pt_column_at(graph, edge->column * z + turned - (turned >= z ? z : 0));
    }
    return count;
}

static int compare_integers(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void list_rows(const Graph *graph, int32_t *row_start, int32_t *columns) {
    row_start[0] = 0;
    for (int32_t row = 0; row < graph->rows * graph->z; row++) {
        const int32_t degree = pt_graph_row(graph, row, columns + row_start[row]);
        if (graph->z > 1)
            qsort(columns + row_start[row], (size_t)degree, sizeof *columns, compare_integers);
        row_start[row + 1] = row_start[row] + degree;
    }
}

void paritas_code_matrix(const ParitasCode *code, int32_t *row_start, int32_t *edge_columns) {
    list_rows(&code->graph, row_start, edge_columns);
}

ParitasStatus pt_graph_expand(Graph *plain, const Graph *graph, Arena *arena, ParitasError *error) {
    if (graph->z == 1) {
        *plain = *graph;
        return PARITAS_OK;
    }
    const size_t count = (size_t)pt_graph_edges(graph);
    PT_TRY(
        allocate(plain, graph->rows * graph->z, graph->columns * graph->z, 1, count, arena, error));
    int32_t *columns = NULL;
    PT_ALLOC(arena, columns, count, error);
    list_rows(graph, plain->row_start, columns);
    for (size_t i = 0; i < count; i++)
        plain->edges[i].column = columns[i];
    return PARITAS_OK;
}

ParitasStatus pt_edges_add_staircase(EdgeList *list, ParitasError *error) {
    const int32_t first = list->columns - list->rows;
    for (int32_t row = 0; row < list->rows; row++) {
        if (row > 0)
            PT_TRY(pt_edges_add(list, row, first + row - 1, 0, error));
        PT_TRY(pt_edges_add(list, row, first + row, 0, error));
    }
    return pt_edges_add(list, 0, list->columns - 1, list->z - 1, error);
}

ParitasStatus pt_graph_interleave(Graph *graph, Arena *arena, ParitasError *error) {
    const int32_t z = graph->z;
    const int32_t first_parity = (graph->columns - graph->rows) * z;
    PT_ALLOC(arena, graph->row_at, graph->rows * z, error);
    PT_ALLOC(arena, graph->column_at, graph->columns * z, error);
    for (int32_t column = 0; column < first_parity; column++)
        graph->column_at[column] = column;
    for (int32_t block = 0; block < graph->rows; block++) {
        for (int32_t lane = 0; lane < z; lane++) {
            graph->row_at[block * z + lane] = lane * graph->rows + block;
            graph->column_at[first_parity + block * z + lane] =
                first_parity + lane * graph->rows + block;
        }
    }
    // The first check has no earlier parity bit.
    graph->gap_edge = graph->row_start[1] - 1;
    graph->gap_lane = 0;
    return PARITAS_OK;
}
