// Codes: a parity-check matrix H, and which of its columns are sent, known and carry the message.
//
// Bits are packed, first bit highest, each frame padded with zeros to whole bytes. A "word" is all
// `columns` bits in the order of H; a "codeword" is the n bits that are sent.
#ifndef PARITAS_CODE_H
#define PARITAS_CODE_H

#include <stdio.h>

#include "paritas/status.h"

// Safe to share between threads.
typedef struct ParitasCode ParitasCode;

// Larger matrices are refused.
enum { PARITAS_MAX_ROWS = 1 << 24, PARITAS_MAX_COLUMNS = 1 << 24, PARITAS_MAX_EDGES = 1 << 27 };

typedef enum ParitasAlistOrder {
    PARITAS_ALIST_AUTO, // rows first if the first number is the smaller
    PARITAS_ALIST_COLUMNS_FIRST,
    PARITAS_ALIST_ROWS_FIRST,
} ParitasAlistOrder;

typedef struct ParitasCodeSettings {
    const char *puncture; // further columns of H that are not sent, such as "0-15,40"; default NULL
    const char *shorten;  // further columns that are 0 and not sent; default NULL
    ParitasAlistOrder alist_order; // default auto
    bool find_structure;  // looks for circulants in a matrix given edge by edge; default true
    const char *variable; // the matrix in a .mat or .npz file; default NULL: H, or the only one
    uint64_t reserved[8];
} ParitasCodeSettings;

PARITAS_API void paritas_code_default_settings(ParitasCodeSettings *settings);

enum { PARITAS_CODE_NAME_SIZE = 32 };

// Writes the name of built-in code `index`, or returns false past the last. NR's nr_bgB_zZ_rowsR
// and nr_kK_nN are not listed.
PARITAS_API bool paritas_builtin_code(size_t index, char name[PARITAS_CODE_NAME_SIZE]);

// `name` is a built-in code or the path of a matrix file. `settings` may be NULL.
PARITAS_API ParitasStatus paritas_code_open(const char *name, const ParitasCodeSettings *settings,
                                            ParitasCode **code, ParitasError *error);
// H has a one at each (edge_rows[i], edge_columns[i]), counted from 0, in any order.
PARITAS_API ParitasStatus paritas_code_from_edges(int32_t rows, int32_t columns, size_t edges,
                                                  const int32_t *edge_rows,
                                                  const int32_t *edge_columns,
                                                  const ParitasCodeSettings *settings,
                                                  ParitasCode **code, ParitasError *error);
// Row r has ones in edge_columns[row_start[r]] to edge_columns[row_start[r + 1] - 1].
PARITAS_API ParitasStatus paritas_code_from_rows(int32_t rows, int32_t columns,
                                                 const int32_t *row_start,
                                                 const int32_t *edge_columns,
                                                 const ParitasCodeSettings *settings,
                                                 ParitasCode **code, ParitasError *error);
// `shifts` is a base matrix, row after row. Shift s is the identity of size `lifting` with each
// row's one moved s places to the right, cyclically; -1 is a block of zeros.
PARITAS_API ParitasStatus paritas_code_from_base(int32_t block_rows, int32_t block_columns,
                                                 int32_t lifting, const int32_t *shifts,
                                                 const ParitasCodeSettings *settings,
                                                 ParitasCode **code, ParitasError *error);
PARITAS_API void paritas_code_destroy(ParitasCode *code);

typedef struct ParitasCodeInfo {
    const char *name;
    int32_t n; // bits sent
    int32_t rows, columns;
    int64_t edges;
    int32_t lifting;              // size of the circulants; 1 without structure
    int32_t punctured, shortened; // columns that are not sent: unknown, and known to be 0
    bool interleaved;   // the circulants appear once rows and parity columns are reordered (DVB-S2)
    const char *notice; // a guess made in reading the file, for the user to see; or NULL
    uint64_t reserved[8];
} ParitasCodeInfo;

PARITAS_API const ParitasCodeInfo *paritas_code_info(const ParitasCode *code);

// The number of message bits and their columns, rising. `positions` may be NULL and belongs to the
// code. For a matrix of unknown rank the first call runs an elimination.
PARITAS_API ParitasStatus paritas_code_message(const ParitasCode *code, int32_t *k,
                                               const int32_t **positions, ParitasError *error);

// The column of H at each of the n bits of a codeword; -1 for a padding zero.
PARITAS_API void paritas_code_sent_columns(const ParitasCode *code, int32_t *columns);
// H by rows, with rising columns: `row_start` takes rows + 1 items, `edge_columns` one an edge.
PARITAS_API void paritas_code_matrix(const ParitasCode *code, int32_t *row_start,
                                     int32_t *edge_columns);

// The number of ones in each row and in each column.
PARITAS_API void paritas_code_degrees(const ParitasCode *code, int32_t *row_degrees,
                                      int32_t *column_degrees);
// The rank of H over GF(2). It may run an elimination.
PARITAS_API ParitasStatus paritas_code_rank(const ParitasCode *code, int32_t *rank,
                                            ParitasError *error);
// The length of the shortest cycle of the Tanner graph; 0 if there is none.
PARITAS_API ParitasStatus paritas_code_girth(const ParitasCode *code, int32_t *girth,
                                             ParitasError *error);

// Writes H as "alist", "mtx", "qc" or "npy"; with `format` NULL, as the extension says. With `path`
// NULL it goes to `stream`. An existing file is replaced only by a complete one.
PARITAS_API ParitasStatus paritas_code_export(const ParitasCode *code, const char *format,
                                              const char *path, FILE *stream, ParitasError *error);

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
