// The code as density evolution sees it. A small base graph is followed edge by edge, as a
// protograph. Any other code is a degree distribution: one node of each kind, one type of edge.
#pragma once

#include "decode/plan.h"

// The shares of a block column's bits that the channel tells nothing about, and that are certain.
typedef struct ChannelMix {
    double erased, known;
} ChannelMix;

typedef struct Node {
    int32_t degree;
    // The edges whose outputs differ: all in a protograph, else one that stands for all.
    int32_t sockets;
    int32_t *edges;   // the type of each, in the decoder's order
    double count;     // of block rows or columns that the node stands for
    int32_t class;    // nodes of one class share their tables
    bool has_channel; // a variable, or a check with a leaf
    ChannelMix mix;
} Node;

typedef struct NodeSet {
    Node *nodes;
    int32_t count, classes, max_degree;
    int32_t *class_of; // each block row or column
} NodeSet;

typedef struct Ensemble {
    NodeSet checks, variables; // checks in the order of decoding
    bool protograph;
    int32_t edge_types;
    double rate; // message bits for each bit that is sent at least once
} Ensemble;

typedef enum Sharing {
    PT_SHARE_NOTHING,   // in a protograph, each row is a class
    PT_SHARE_TABLES,    // a class for each degree and kind of channel
    PT_SHARE_DENSITIES, // likewise, and never a protograph
} Sharing;

ParitasStatus pt_ensemble_init(Ensemble *ensemble, Arena *arena, const Plan *plan, Sharing sharing,
                               ParitasError *error);

// How many edges of the base graph one socket of the node stands for.
static inline double pt_socket_weight(const Node *node) {
    return node->count * node->degree / node->sockets;
}
