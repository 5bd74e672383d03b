#include "decode/opencl/source.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory_stream.h"
#include "base/numbers.h"
#include "decode/opencl/ib.h"
#include "decode/opencl/unroll.h"

extern const char pt_decoder_word_source[], pt_decoder_min_sum_source[],
    pt_decoder_sum_product_source[], pt_decoder_group_source[], pt_decoder_general_source[],
    pt_decoder_unrolled_source[], pt_decoder_set_source[], pt_decoder_batch_source[],
    pt_decoder_ib_lookup_source[];

enum { MAX_REGISTER_DEGREE = 32, MAX_UNROLLED_LOADS = 80, LOADS_IN_FLIGHT = 36 };

static void define(FILE *out, const char *name, uint64_t value) {
    fprintf(out, "#define %s %llu\n", name, (unsigned long long)value);
}

static void define_settings(FILE *out, const Layout *layout, const ParitasDeviceInfo *device) {
    const ParitasDecoderSettings *settings = &layout->plan->settings;
    define(out, "NVIDIA", (uint64_t)device->nvidia_capability);
    define(out, "ON_CPU", device->type == PARITAS_DEVICE_CPU);
    define(out, "WORD_BITS", (uint64_t)(8 * layout->word_bytes / layout->frames_per_word));
    define(out, "LLR_TYPE", settings->llr_type);
    define(out, "SUM_PRODUCT", settings->algorithm == PARITAS_SUM_PRODUCT);
    define(out, "IB", settings->algorithm == PARITAS_IB);
    define(out, "IB_LOOKUP", pt_is_lookup(layout));
    bool offsets = false;
    for (uint32_t l = 0; l < layout->shape.layer_count; l++)
        offsets |= layout->layers[l].offset > 0;
    define(out, "TUNED_OFFSETS", offsets && !layout->plan->textbook && !layout->plan->ib);
    define(out, "FLOODING", settings->schedule == PARITAS_FLOODING);
    define(out, "SYNDROMES", settings->syndromes);
    define(out, "SOFT_OUTPUT", pt_output_is_soft(settings->output));
    define(out, "OUTER_CHECK", layout->entry != NULL);
    define(out, "FOR_LATENCY", layout->entry != NULL);
    define(out, "STAGED_WORDS", layout->staged_words);
    define(out, "COUNT_ERRORS", settings->count_errors);
    // Unrolling only lengthens the build for a CPU.
    fprintf(out, "#define UNROLL %s\n",
            device->type == PARITAS_DEVICE_CPU ? "" : "_Pragma(\"unroll\")");
}

// With `any`, the kernel asks the descriptor instead. That is slower, and serves every code.
static void define_paths(FILE *out, const Shape *shape, bool any) {
    if (any)
        fputs("#define TABLED SHAPE(tabled)\n", out);
    else
        define(out, "TABLED", shape->tabled);
    define(out, "ALL_FAR", !any && shape->local_words == 0);
    define(out, "GAPS", any || shape->first_column);
    define(out, "POSTERIORS_NEAR",
           !any && shape->first_column + shape->stored_words <= shape->local_words);
}

// With leaves, all low degrees are listed, so that a graph cut to any number of rows has one text.
// Returns the largest.
static uint32_t define_degrees(FILE *out, const Layout *layout) {
    uint64_t degrees = layout->shape.stored_words < layout->shape.column_words ? 0x7FC : 0;
    for (uint32_t l = 0; l < layout->shape.layer_count; l++)
        degrees |= (uint64_t)1 << layout->layers[l].degree;
    fputs("#define EACH_DEGREE(X)", out);
    for (int degree = 1; degree <= MAX_REGISTER_DEGREE; degree++)
        if (degrees >> degree & 1)
            fprintf(out, " X(%d)", degree);
    fputs("\n", out);
    return 63 - (uint32_t)__builtin_clzll(degrees | 2);
}

static void define_general(FILE *out, const Layout *layout, const ParitasDeviceInfo *device) {
    uint32_t max_degree = MAX_REGISTER_DEGREE;
    while (max_degree < layout->max_degree)
        max_degree *= 2;
    const bool gpu = device->type != PARITAS_DEVICE_CPU;
    if (gpu && max_degree == MAX_REGISTER_DEGREE)
        max_degree = define_degrees(out, layout);
    define(out, "SPECIALISED", 0);
    define_paths(out, &layout->shape, !gpu);
    if (layout->entry)
        define(out, "LOCAL_WORDS", PT_MAX(layout->homes.local_words, 1));
    define(out, "ALL_NEAR",
           layout->entry && layout->shape.first_message <= layout->shape.local_words);
    define(out, "MAX_DEGREE", max_degree);
    define(out, "REPEATS", !gpu || layout->repeats);
    define(out, "DECIDE_LEAVES",
           layout->plan->settings.output != PARITAS_OUTPUT_MESSAGE ||
               layout->plan->settings.count_errors || layout->shape.leaf_bits);
    define(out, "WIDE_LOADS", 0);
    define(out, "LOAD_BATCH", gpu ? LOADS_IN_FLIGHT / (layout->entry ? 2 : 4) : 1);
    fputs("#define PREFETCH 0\n#define UNROLL_LOAD\n", out);
}

static void define_specialised(FILE *out, const Layout *layout, const ParitasDeviceInfo *device) {
    Shape shape = layout->shape;
    shape.local_words = layout->homes.local_words;
#define DEFINE_FIELD(name) fprintf(out, "#define SHAPE_" #name " %uu\n", shape.name);
    PT_SHAPE_FIELDS(DEFINE_FIELD)
    const bool gpu = device->type != PARITAS_DEVICE_CPU;
    const uint32_t loads = PT_CEIL_DIV(shape.column_words, shape.lanes);
    define(out, "SPECIALISED", 1);
    define_paths(out, &shape, false);
    define(out, "ALL_NEAR", shape.local_words == shape.first_message);
    define(out, "MAX_DEGREE", layout->max_degree);
    define(out, "DECIDE_LEAVES", shape.leaf_bits != 0);
    define(out, "MESSAGES_IN_REGISTERS", (uint64_t)layout->homes.in_registers);
    define(out, "MESSAGES_IN_LOCAL", (uint64_t)layout->homes.in_local);
    define(out, "FLOAT_ADDRESSES", device->nvidia_capability && !shape.tabled);
    define(out, "PREFETCH", device->nvidia_capability > 0);
    const uint32_t ends = shape.input_first | shape.input_length | shape.first_column |
                          shape.stored_words | shape.column_words;
    const bool wide = shape.interleave == 1 && !shape.input_table && ends % 4 == 0 &&
                      shape.first_column + shape.column_words <= shape.local_words;
    const uint32_t steps = wide ? PT_CEIL_DIV(loads, 4) : loads;
    const uint32_t most = !gpu   ? 1
                          : wide ? LOADS_IN_FLIGHT / 4
                                 : LOADS_IN_FLIGHT / (shape.input_table ? 2 : 1);
    define(out, "WIDE_LOADS", wide);
    define(out, "LOAD_BATCH", PT_CEIL_DIV(steps, PT_CEIL_DIV(steps, most)));
    fprintf(out, "#define UNROLL_LOAD %s\n", gpu && loads <= MAX_UNROLLED_LOADS ? "UNROLL" : "");
}

ParitasStatus pt_decoder_source(const Layout *layout, const Descriptor *descriptor,
                                const ParitasDeviceInfo *device, char **text, ParitasError *error) {
    MemoryStream stream;
    *text = NULL;
    PT_TRY(pt_memory_stream_open(&stream, error));
    FILE *out = stream.file;
    define_settings(out, layout, device);
    (descriptor ? define_specialised : define_general)(out, layout, device);
    const bool min_sum = layout->plan->settings.algorithm == PARITAS_MIN_SUM;
    const bool lookup = pt_is_lookup(layout);
    fputs(pt_decoder_word_source, out);
    if (layout->plan->ib)
        pt_write_ib_rule(layout, device, out);
    else
        fputs(min_sum ? pt_decoder_min_sum_source : pt_decoder_sum_product_source, out);
    fputs(pt_decoder_group_source, out);
    fputs(lookup       ? pt_decoder_ib_lookup_source
          : descriptor ? pt_decoder_unrolled_source
                       : pt_decoder_general_source,
          out);
    ParitasStatus status =
        descriptor && !lookup ? pt_unroll(layout, descriptor, out, error) : PARITAS_OK;
    fputs(pt_decoder_set_source, out);
    fputs(layout->entry ? layout->entry : pt_decoder_batch_source, out);
    status = pt_memory_stream_close(&stream, status, error);
    *text = stream.bytes;
    return status;
}
