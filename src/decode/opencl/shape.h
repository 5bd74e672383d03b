// The descriptor of one code, as the host writes it and the kernels read it. C and OpenCL C.
//
// A work-group decodes one set of frames. A word holds one value of one frame, or of two in fp16.
// The group's state is one array of words, whose start lies in local memory and the rest in global
// memory. Position p of interleaved frame f is word first_column + p * interleave + f.
#ifndef PARITAS_SHAPE_H
#define PARITAS_SHAPE_H

// Tables lie behind the Shape and are named by their distance from it in 32-bit units; 0 is none.
#define PT_SHAPE_FIELDS(X)                                                                     \
    X(lanes)      /* work-items that take part */                                              \
    X(interleave) /* words a position */                                                       \
    X(ring)       /* words of a block column */                                                \
    X(layer_count)                                                                             \
    X(layers)       /* table of Layer */                                                       \
    X(edges)        /* table of Edge */                                                        \
    X(tabled)       /* whether addresses come from tables instead of rotations */              \
    X(gate_layer)   /* the first without a leaf, tested before the others */                   \
    X(cap)          /* the largest message, as a word's bits */                                \
    X(first_column) /* before it, each lane has a word that holds infinity */                  \
    X(stored_words) /* of posteriors; the leaves' channel values follow */                     \
    X(column_words) /* of both */                                                              \
    X(local_words)                                                                             \
    X(leaf_bits)       /* from a leaf to its decided bit; 0 if nothing asks for that */        \
    X(leaf_posteriors) /* from a leaf to its posterior */                                      \
    X(snapshot)        /* from a posterior to its copy, for flooding */                        \
    X(first_syndrome)  /* signs, one a row position */                                         \
    X(syndrome_words)                                                                          \
    X(first_message)                                                                           \
    X(state_words)                                                                             \
    X(input_length)                                                                            \
    X(input_first)     /* without a table, the position of LLR 0 */                            \
    X(input_table)     /* for each position: its LLR, PT_ABSENT or PT_KNOWN */                 \
    X(input_repeats)   /* for each LLR: the next one of the same position, or PT_ABSENT */     \
    X(input_positions) /* for each LLR: its position, if the frame is a permutation of them */ \
    X(output_length)                                                                           \
    X(output_first)                                                                            \
    X(output_table) /* for each item: its position, or PT_ABSENT */                            \
    X(syndrome_length)                                                                         \
    X(ib_input)  /* for IB decoders: the value of each level */                                \
    X(ib_tables) /* `ib_stride` entries an iteration */                                        \
    X(ib_stride)                                                                               \
    X(ib_nodes) /* RCQ: the table of each layer or check. Look-up: NodeGroups */               \
    X(ib_slots) /* the first word of the look-up symbols */                                    \
    X(ib_top)                                                                                  \
    X(ib_bits)                                                                                 \
    X(syndrome_table) /* for each row position: its bit */

#define PT_ABSENT 0xFFFFFFFFU
#define PT_KNOWN 0xFFFFFFFEU
#define PT_NO_GAP 0xFFFFU // above every lane
#define PT_MAX_INTERLEAVE 16

typedef struct Shape {
#define PT_SHAPE_FIELD(name) unsigned name;
    PT_SHAPE_FIELDS(PT_SHAPE_FIELD)
} Shape;

// Checks that are computed at once, one a lane. Its edges are: `degree` to posteriors, one to its
// leaf if it has one, and one to its syndrome bit if there are syndromes.
typedef struct Layer {
    unsigned first_edge, degree, has_leaf;
    unsigned weight;  // as a word's bits
    float offset;     // divided by the weight
    unsigned rounded; // this many messages are cut to 8 bits, to share a word two by two
    unsigned rounds;  // 1 + the largest Edge.repeat
} Layer;

// A lane's word is base + (lane + shift) mod ring, or entry `lane` of the table `base`.
typedef struct Edge {
    unsigned base, shift;
    unsigned weight;       // the layer's, times the edge's share
    unsigned short repeat; // earlier edges of the layer with this column
    unsigned short gap;    // the first of `interleave` lanes that lack the edge, or PT_NO_GAP
} __attribute__((aligned(16))) Edge;

#endif
