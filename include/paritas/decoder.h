// Decoders. An LLR is ln(P(bit 0) / P(bit 1)): positive means 0. Arrays hold frame after frame, at
// any alignment; bits are packed as in code.h.
#ifndef PARITAS_DECODER_H
#define PARITAS_DECODER_H

#include "paritas/code.h"
#include "paritas/opencl.h"

typedef enum ParitasAlgorithm {
    PARITAS_MIN_SUM,
    PARITAS_SUM_PRODUCT,
    PARITAS_IB, // information bottleneck: see ib.h
} ParitasAlgorithm;

typedef enum ParitasPrecision {
    PARITAS_PRECISION_FAST, // min-sum: fp16 on OpenCL, int8 if layered on the CPU; else float32
    PARITAS_PRECISION_FLOAT32,
    PARITAS_PRECISION_FLOAT64,
} ParitasPrecision;

typedef enum ParitasSchedule { PARITAS_LAYERED, PARITAS_FLOODING } ParitasSchedule;

typedef enum ParitasRowOrder { PARITAS_ROWS_TUNED, PARITAS_ROWS_NATURAL } ParitasRowOrder;

typedef enum ParitasOutput {
    PARITAS_OUTPUT_MESSAGE,  // k bits
    PARITAS_OUTPUT_CODEWORD, // n bits, as paritas_encode gives them
    PARITAS_OUTPUT_WORD,     // `columns` bits
    PARITAS_OUTPUT_LLR,      // n float32 posteriors, in the units and sign of the input
    PARITAS_OUTPUT_WORD_LLR, // `columns` float32 posteriors
} ParitasOutput;

typedef enum ParitasLlrType {
    PARITAS_LLR_FLOAT32,
    PARITAS_LLR_FLOAT16,
    PARITAS_LLR_INT16,
    PARITAS_LLR_INT8,
} ParitasLlrType;

// The two forms of an OpenCL decoder give the same results.
typedef enum ParitasKernelForm {
    PARITAS_KERNEL_AUTO,        // specialised on a GPU, unless `expected_frames` is small
    PARITAS_KERNEL_GENERAL,     // one program for many codes
    PARITAS_KERNEL_SPECIALISED, // built for this code, if it is not too large: several times faster
} ParitasKernelForm;

// Row order and weights for one code.
typedef struct ParitasTuning ParitasTuning;
// Information-bottleneck tables for one code.
typedef struct ParitasIbTables ParitasIbTables;

typedef struct ParitasDecoderSettings {
    ParitasAlgorithm algorithm; // default min-sum
    ParitasPrecision precision; // default fast
    ParitasSchedule schedule;   // default layered
    ParitasRowOrder row_order;  // default tuned
    int iterations;             // the limit, 1 to 65535; default 25
    bool early_stop;            // default true
    // Setting either selects textbook min-sum, max(scale * minimum - offset, 0), with the offset
    // in LLR units. Default NAN: unset.
    double scale, offset;
    const ParitasTuning *tuning;   // default NULL: the best known for the code
    const ParitasIbTables *tables; // for PARITAS_IB; default NULL
    // For PARITAS_IB: the input holds channel symbols, as 1 + the magnitude with the sign of the
    // LLR, and 0 for an erasure. Default false.
    bool symbols;

    ParitasLlrType llr_type; // default float32
    double llr_step;         // the LLR of one step of an integer type; default 0.25
    bool positive_is_one;    // reads and writes LLRs of the opposite sign; default false
    ParitasOutput output;    // default message
    bool syndromes;          // each frame is decoded towards a given syndrome; default false
    bool count_errors;       // fills `unsatisfied_checks` and `corrected_bits`; default false

    // "auto", "cpu" or a selector of paritas_device_open. Default NULL: $PARITAS_DEVICE or "auto".
    const char *device;
    ParitasDevice *opencl_device;  // overrides `device`; default NULL
    uint64_t expected_frames;      // the size of the whole job, for "auto"; default 0: unknown
    int threads;                   // default 0: all cores
    const char *isa;               // "avx512", "avx2", "neon" or "generic"; default NULL: the best
    ParitasKernelForm kernel_form; // default auto
    uint64_t reserved[16];
} ParitasDecoderSettings;

PARITAS_API void paritas_decoder_default_settings(ParitasDecoderSettings *settings);

// One thread at a time may use a decoder. The code must outlive it.
typedef struct ParitasDecoder ParitasDecoder;

// `settings` may be NULL.
PARITAS_API ParitasStatus paritas_decoder_create(const ParitasCode *code,
                                                 const ParitasDecoderSettings *settings,
                                                 ParitasDecoder **decoder, ParitasError *error);
PARITAS_API void paritas_decoder_destroy(ParitasDecoder *decoder);

typedef struct ParitasDecoderInfo {
    char device[128];             // the processor's name
    char backend[16];             // "cpu" or "opencl"
    char arithmetic[16];          // "int8", "fp16", "float32" or "float64"
    char isa[16];                 // empty on OpenCL
    int threads;                  // 0 on OpenCL
    ParitasDevice *opencl_device; // NULL on the CPU
    size_t batch_frames;          // a call with this many frames reaches full speed
    size_t input_bytes;           // of one frame
    size_t output_length;         // bits or LLRs of one frame
    size_t output_bytes;          // of one frame
    uint64_t reserved[8];
} ParitasDecoderInfo;

PARITAS_API const ParitasDecoderInfo *paritas_decoder_info(const ParitasDecoder *decoder);

typedef enum ParitasFrameStatus {
    PARITAS_FRAME_DECODED,        // the word satisfies H, and no message bit is undecided
    PARITAS_FRAME_FAILED,         // the output is the last estimate
    PARITAS_FRAME_NO_INFORMATION, // every LLR was 0; so is the output
    PARITAS_FRAME_NAN,            // an LLR was NaN; the output is 0
} ParitasFrameStatus;

typedef struct ParitasFrameResult {
    int32_t status; // a ParitasFrameStatus
    int32_t iterations;
    int32_t unsatisfied_checks; // with `count_errors`, else 0
    int32_t corrected_bits;     // non-zero LLRs whose sign was overruled; likewise
} ParitasFrameResult;

typedef struct ParitasBatch {
    size_t frames;
    const void *llrs;            // n a frame. Infinite and huge values are known bits
    void *output;                // `output_bytes` a frame
    ParitasFrameResult *results; // one a frame; may be NULL
    const uint8_t *syndromes;    // `rows` bits a frame, if the settings ask for syndromes
    bool shared_llrs;            // one frame of LLRs serves all syndromes
} ParitasBatch;

// A frame that does not decode is no error: see its result. With one device and settings, a frame's
// result does not depend on the other frames, the batch size, the threads or the instruction set.
PARITAS_API ParitasStatus paritas_decode(ParitasDecoder *decoder, const ParitasBatch *batch,
                                         ParitasError *error);

// The same arrays, in buffers of the decoder's OpenCL context.
typedef struct ParitasDeviceBatch {
    size_t frames;
    ParitasClMem llrs, output, results, syndromes;
    bool shared_llrs;
} ParitasDeviceBatch;

// Puts the work in the queue of the decoder's OpenCL device and returns.
PARITAS_API ParitasStatus paritas_decode_on_device(ParitasDecoder *decoder,
                                                   const ParitasDeviceBatch *batch,
                                                   ParitasError *error);

#endif
