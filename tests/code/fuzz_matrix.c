// Any bytes as a matrix file. What loads must encode to a word that satisfies it.
#include <stdlib.h>
#include <string.h>

#include "code/formats/formats.h"

enum { MAX_BITS = 512 };

static void check_encoder(const ParitasCode *code) {
    uint8_t message[MAX_BITS / 8];
    uint8_t word[MAX_BITS / 8];
    uint8_t syndrome[MAX_BITS / 8] = {0};
    const uint8_t zeros[MAX_BITS / 8] = {0};
    memset(message, 0xB5, sizeof message);
    ParitasEncoder *encoder = NULL;
    if (paritas_encoder_create(code, &encoder, NULL) != PARITAS_OK)
        abort();
    paritas_encode_words(encoder, message, 1, word);
    paritas_encoder_destroy(encoder);
    if (paritas_syndrome(code, word, 1, syndrome, NULL) != PARITAS_OK ||
        memcmp(syndrome, zeros, sizeof zeros) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {"h", "h.alist", "h.qc"};
    // Without the search for structure, a large empty matrix costs little.
    const ParitasCodeSettings settings = {.find_structure = size % 8 == 0};
    for (size_t i = 0; i < PT_COUNT(names) && size > 0; i++) {
        FILE *stream = fmemopen((void *)data, size, "r");
        ParitasCode *code = NULL;
        if (pt_code_read(stream, names[i], &settings, &code, NULL) == PARITAS_OK &&
            PT_MAX(code->info.rows, code->info.columns) <= MAX_BITS)
            check_encoder(code);
        paritas_code_destroy(code);
        fclose(stream);
    }
    return 0;
}
