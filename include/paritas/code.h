// Codes: a parity-check matrix H, and which of its columns are sent, known and carry the message.
//
// Bits are packed, first bit highest, each frame padded with zeros to whole bytes. A "word" is all
// `columns` bits in the order of H; a "codeword" is the n bits that are sent.
#ifndef PARITAS_CODE_H
#define PARITAS_CODE_H

#include "paritas/status.h"

// Safe to share between threads.
typedef struct ParitasCode ParitasCode;

typedef struct ParitasCodeSettings {
    const char *puncture; // further columns of H that are not sent, such as "0-15,40"; default NULL
    const char *shorten;  // further columns that are 0 and not sent; default NULL
    uint64_t reserved[8];
} ParitasCodeSettings;

PARITAS_API void paritas_code_default_settings(ParitasCodeSettings *settings);

// `name` is a built-in code or the path of a matrix file. `settings` may be NULL.
PARITAS_API ParitasStatus paritas_code_open(const char *name, const ParitasCodeSettings *settings,
                                            ParitasCode **code, ParitasError *error);
PARITAS_API void paritas_code_destroy(ParitasCode *code);

typedef struct ParitasCodeInfo {
    const char *name;
    int32_t n; // bits sent
    int32_t rows, columns;
    int64_t edges;
    int32_t lifting; // size of the circulants; 1 without structure
    uint64_t reserved[8];
} ParitasCodeInfo;

PARITAS_API const ParitasCodeInfo *paritas_code_info(const ParitasCode *code);

// The number of message bits and their columns, rising. `positions` may be NULL and belongs to the
// code. For a matrix of unknown rank the first call runs an elimination.
PARITAS_API ParitasStatus paritas_code_message(const ParitasCode *code, int32_t *k,
                                               const int32_t **positions, ParitasError *error);

// One thread at a time may use an encoder. The code must outlive it.
typedef struct ParitasEncoder ParitasEncoder;

PARITAS_API ParitasStatus paritas_encoder_create(const ParitasCode *code, ParitasEncoder **encoder,
                                                 ParitasError *error);
PARITAS_API void paritas_encoder_destroy(ParitasEncoder *encoder);
// k bits a frame in, n bits a frame out.
PARITAS_API void paritas_encode(ParitasEncoder *encoder, const uint8_t *messages, size_t frames,
                                uint8_t *codewords);
// k bits a frame in, `columns` bits a frame out.
PARITAS_API void paritas_encode_words(ParitasEncoder *encoder, const uint8_t *messages,
                                      size_t frames, uint8_t *words);

// H times each word: `columns` bits a frame in, `rows` bits a frame out.
PARITAS_API ParitasStatus paritas_syndrome(const ParitasCode *code, const uint8_t *words,
                                           size_t frames, uint8_t *syndromes, ParitasError *error);

// Between one bit a byte and packed frames of `length` bits. Packing reads any non-zero byte as 1.
PARITAS_API void paritas_pack_bits(const uint8_t *bits, size_t length, size_t frames,
                                   uint8_t *packed);
PARITAS_API void paritas_unpack_bits(const uint8_t *packed, size_t length, size_t frames,
                                     uint8_t *bits);

#endif
