// 5G NR transport blocks: the chain of TS 38.212 in both directions, with HARQ. Bits are packed as
// in code.h, and a positive LLR means 0. Letters in comments are the standard's.
#ifndef PARITAS_NR_H
#define PARITAS_NR_H

#include "paritas/decoder.h"

enum {
    PARITAS_NR_MAX_TBS = 1 << 21,
    PARITAS_NR_MAX_CODED_BITS = 1 << 22,
    PARITAS_NR_MAX_CODE_BLOCKS = 550,      // of one transport block
    PARITAS_NR_MAX_BLOCK_BYTES = 8448 / 8, // K bits
    PARITAS_NR_MAX_BUFFER = 66 * 384,      // N values
};

// Sizes

// One transmission of one transport block. Start from {0}.
typedef struct ParitasNrFormat {
    int32_t tbs;        // A, the payload bits
    int32_t coded_bits; // G, a multiple of qm * layers
    double rate;        // R, the target rate; only chooses the graph
    int32_t qm;         // bits a symbol: 1, 2, 4, 6 or 8
    int32_t layers;     // 1 to 4
    int32_t rv;         // 0 to 3
    int32_t tbs_lbrm;   // limits the circular buffer; 0 for no limit
    int32_t base_graph; // 1 or 2 overrides `rate`; 0 follows the standard
    int32_t reserved[7];
} ParitasNrFormat;

// Start from {0}.
typedef struct ParitasNrAllocation {
    int32_t mcs_table; // 1 (64QAM), 2 (256QAM) or 3 (low spectral efficiency)
    int32_t mcs;
    int32_t prbs;
    int32_t res_per_prb; // resource elements that carry data, 1 to 168
    int32_t layers;
    int32_t reserved[3];
} ParitasNrAllocation;

// The first transmission that TS 38.214 gives an allocation, with every resource element filled.
PARITAS_API ParitasStatus paritas_nr_allocate(const ParitasNrAllocation *allocation,
                                              ParitasNrFormat *format, ParitasError *error);

typedef enum ParitasNrCrc {
    PARITAS_NR_CRC24A,
    PARITAS_NR_CRC24B,
    PARITAS_NR_CRC16,
    PARITAS_NR_NO_CRC,
} ParitasNrCrc;

// One code block of one transmission.
typedef struct ParitasNrBlock {
    int32_t base_graph;
    int32_t lifting;     // Z; K is 22 Z or 10 Z, and N is 66 Z or 50 Z
    int32_t bits;        // K', with the CRC; the rest of K is filler
    int32_t crc;         // the ParitasNrCrc that ends those bits
    int32_t buffer_bits; // Ncb
    int32_t rv, qm;
    int32_t coded_bits; // E
} ParitasNrBlock;

typedef struct ParitasNrGeometry {
    ParitasNrBlock block; // the first one; the others differ at most in `coded_bits`
    int32_t code_blocks;  // C
    int32_t short_blocks; // so many have the first one's E; the others have qm * layers more
    int32_t message_bits; // K
    int32_t start;        // k0
    int32_t tb_crc_bits;
    int32_t reserved[3];
} ParitasNrGeometry;

PARITAS_API ParitasStatus paritas_nr_geometry(const ParitasNrFormat *format,
                                              ParitasNrGeometry *geometry, ParitasError *error);

// Sending

// One thread at a time may use an encoder. It serves every size, and allocates nothing once made.
typedef struct ParitasNrEncoder ParitasNrEncoder;

PARITAS_API ParitasStatus paritas_nr_encoder_create(ParitasNrEncoder **encoder,
                                                    ParitasError *error);
PARITAS_API void paritas_nr_encoder_destroy(ParitasNrEncoder *encoder);

// A bits in, G bits out.
PARITAS_API ParitasStatus paritas_nr_encode(ParitasNrEncoder *encoder,
                                            const ParitasNrFormat *format, const uint8_t *payload,
                                            uint8_t *coded, ParitasError *error);

// For callers who segment by themselves: K' bits in, their CRC included. Writes E rate-matched and
// interleaved bits from bit `offset` of `coded` on, keeps those before, and pads the last byte.
PARITAS_API ParitasStatus paritas_nr_encode_block(ParitasNrEncoder *encoder,
                                                  const ParitasNrBlock *block, const uint8_t *bits,
                                                  uint8_t *coded, size_t offset,
                                                  ParitasError *error);

// K' bits in, and out the whole word of 2 Z + N bits. Reads only the block's graph, lifting and
// bits.
PARITAS_API ParitasStatus paritas_nr_encode_word(ParitasNrEncoder *encoder,
                                                 const ParitasNrBlock *block, const uint8_t *bits,
                                                 uint8_t *word, ParitasError *error);

// Receiving

typedef struct ParitasNrSettings {
    // As in decoder.h, but "auto" means the CPU; output, syndromes and count_errors are not read;
    // and tunings and tables are refused. Only default min-sum has the fast paths: with another
    // rule, precision, schedule or row order, each change of shape allocates, and may build a
    // kernel.
    ParitasDecoderSettings decoder;
    int32_t max_code_blocks; // of one slot; default 1024
    int32_t max_coded_bits;  // of one slot; default PARITAS_NR_MAX_CODED_BITS
    int32_t max_harq_blocks; // of all HARQ buffers on an OpenCL device, 50 KB each; default 2048
    uint64_t reserved[8];
} ParitasNrSettings;

PARITAS_API void paritas_nr_default_settings(ParitasNrSettings *settings);

// One thread at a time may use a decoder. Once made, it builds and allocates nothing.
typedef struct ParitasNrDecoder ParitasNrDecoder;

// `settings` may be NULL.
PARITAS_API ParitasStatus paritas_nr_decoder_create(const ParitasNrSettings *settings,
                                                    ParitasNrDecoder **decoder,
                                                    ParitasError *error);
PARITAS_API void paritas_nr_decoder_destroy(ParitasNrDecoder *decoder);
// Which processor works; the sizes in it are 0.
PARITAS_API const ParitasDecoderInfo *paritas_nr_decoder_info(const ParitasNrDecoder *decoder);

// The soft buffer of one HARQ process. It belongs to one decoder, which must outlive it.
typedef struct ParitasNrHarq ParitasNrHarq;

// For transport blocks of up to `code_blocks`. With `soft` NULL the values stay where the decoder
// works. Otherwise they are the caller's: PARITAS_NR_MAX_BUFFER for each code block, in the order
// of the circular buffer, filler positions included.
PARITAS_API ParitasStatus paritas_nr_harq_create(ParitasNrDecoder *decoder, int32_t code_blocks,
                                                 int16_t *soft, ParitasNrHarq **harq,
                                                 ParitasError *error);
PARITAS_API void paritas_nr_harq_destroy(ParitasNrHarq *harq);
// Forgets everything, as `new_data` does.
PARITAS_API void paritas_nr_harq_clear(ParitasNrHarq *harq);
// Replaces `path` whole or not at all. Any decoder can load it.
PARITAS_API ParitasStatus paritas_nr_harq_save(const ParitasNrHarq *harq, const char *path,
                                               ParitasError *error);
// A file that is refused leaves `harq` as it was.
PARITAS_API ParitasStatus paritas_nr_harq_load(ParitasNrHarq *harq, const char *path,
                                               ParitasError *error);

typedef struct ParitasNrBlockResult {
    int32_t iterations;
    bool passed;           // `parity` and `crc`; with a host's test, `crc` alone
    bool parity;           // the core checks hold
    bool crc;              // false too while a bit is undecided, as zeros pass every CRC
    bool nothing_received; // every LLR so far was 0, and so are the bits
    bool skipped;          // it passed in an earlier transmission
    bool abandoned;        // at the host's request
    bool reserved[6];
} ParitasNrBlockResult;

typedef enum ParitasNrStatus {
    PARITAS_NR_DECODED,
    PARITAS_NR_BLOCK_FAILED,     // some code block did not pass
    PARITAS_NR_TB_CRC_FAILED,    // all passed, but not the CRC of the whole
    PARITAS_NR_NOTHING_RECEIVED, // every LLR so far was 0
} ParitasNrStatus;

typedef struct ParitasNrResult {
    int32_t status; // a ParitasNrStatus
    int32_t code_blocks;
    int32_t parity_failures, crc_failures, skipped; // code blocks
    int32_t iterations;                             // of all code blocks together
    bool tb_crc;                                    // tried once every block's CRC holds
    bool reserved[7];
} ParitasNrResult;

// One transport block of a slot. Start from {0}.
typedef struct ParitasNrReception {
    ParitasNrFormat format;
    const void *llrs;    // G of them, descrambled. Any scale will do, but one for all transmissions
    ParitasNrHarq *harq; // may be NULL
    bool new_data;       // forgets what `harq` holds; otherwise another geometry is refused
    uint8_t *payload;    // out: A bits; the last estimate if it did not decode
    uint8_t *block_bits; // out, may be NULL: K' bits for each code block, each padded to bytes
    ParitasNrBlockResult *block_results; // out, may be NULL: one for each code block
    ParitasNrResult result;              // out
    uint64_t reserved[4];
} ParitasNrReception;

// A transport block that does not decode is no error: see its result. A slot that is refused
// changes no HARQ buffer.
PARITAS_API ParitasStatus paritas_nr_decode(ParitasNrDecoder *decoder, ParitasNrReception *slot,
                                            size_t count, ParitasError *error);
// The same in two steps, between which an OpenCL device works by itself; the CPU works within the
// first. The slot, its arrays and its HARQ buffers must be left alone until the second returns.
PARITAS_API ParitasStatus paritas_nr_submit(ParitasNrDecoder *decoder, ParitasNrReception *slot,
                                            size_t count, ParitasError *error);
PARITAS_API ParitasStatus paritas_nr_wait(ParitasNrDecoder *decoder, ParitasError *error);

// A host's own rules for stopping. The fast CPU path asks between iterations; the others ask
// `abandon` before they start and `accept` at the end.
typedef struct ParitasNrHost {
    // Whether these K' bits are good, in place of parity and the block's CRC. Not asked before the
    // third iteration unless the core checks hold or no iteration is left. May be NULL.
    bool (*accept)(void *context, uint8_t *bits);
    bool (*abandon)(void *context); // may be NULL
    void *context;
} ParitasNrHost;

// One code block, for callers who keep HARQ state by themselves. Start from {0}.
typedef struct ParitasNrBlockReception {
    ParitasNrBlock block;
    const void *llrs;        // E of them; positive means 0 whatever the settings say
    ParitasLlrType llr_type; // int16 or int8
    // The LLRs are instead the first E values of the circular buffer, and rv and qm are not read.
    bool in_buffer_order;
    bool new_data;      // clears `soft` first
    int16_t *soft;      // N values that the LLRs are added to; may be NULL
    int32_t iterations; // 0 for the decoder's limit
    ParitasNrHost host;
    uint8_t *bits;               // out: K' bits
    ParitasNrBlockResult result; // out
    uint64_t reserved[4];
} ParitasNrBlockReception;

PARITAS_API ParitasStatus paritas_nr_decode_blocks(ParitasNrDecoder *decoder,
                                                   ParitasNrBlockReception *blocks, size_t count,
                                                   ParitasError *error);

#endif
