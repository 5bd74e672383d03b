// What the descriptor holds for look-up tables. C and OpenCL C.
#ifndef PARITAS_IB_SHAPE_H
#define PARITAS_IB_SHAPE_H

// Checks or variables of one class and degree. A node is one lane of one interleaved word. The
// symbol on edge j of check i lies in slot first_slot + j * count + i, whichever way it travels.
typedef struct NodeGroup {
    unsigned count, degree; // a count of 0 ends the list
    unsigned has_channel;   // a variable, or a check with a leaf
    unsigned chain;         // the first table, in bytes from the iteration's tables
    unsigned decision;      // likewise, for variables
    unsigned first_slot;
    // A table [row][count]. Checks: the words of the leaf and of the syndrome bit. Variables: the
    // word of the posterior, then the slot of each edge.
    unsigned entries;
} NodeGroup;

// Marks the slot of an edge that H lacks.
#define PT_GAP_SLOT 0x80000000U

#endif
