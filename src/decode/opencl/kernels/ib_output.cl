// The soft output of the IB forms.

#if IB
// The sums of flooding are exact, and saturate only when they are shown.
INLINE word shown_posterior(const Group *group, word posterior) {
    return FLOODING && !IB_LOOKUP ? saturate(posterior, word_of(SHAPE(ib_top) + 0.5f)) : posterior;
}

// A leaf takes the least posterior of its row, with the sign that satisfies the row.
INLINE void weigh_leaves(const Group *group) {
    for (uint l = 0; l < SHAPE(layer_count) && IN_LAYER(group); l++) {
        const Layer layer = TABLE(Layer, layers)[l];
        global const Edge *edges = TABLE(Edge, edges) + layer.first_edge;
        const uint leaf = layer.has_leaf ? edge_index(group, edges[layer.degree]) : 0;
        if (!layer.has_leaf || leaf < SHAPE(first_column))
            continue;
        word least = word_of((float)SHAPE(ib_top));
        for (uint j = 0; j < layer.degree; j++)
            least = min_xorsign(least, read_word(group, edge_index(group, edges[j])));
        if (SYNDROMES)
            least = word_xor(least, read_word(group, edge_index(group, edges[layer.degree + 1])));
        write_word(group, leaf + SHAPE(leaf_posteriors), least);
    }
}
#else
#define shown_posterior(group, posterior) (posterior)
#endif
