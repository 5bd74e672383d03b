// Encoders against other implementations' codewords.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "paritas/code.h"
#include "support/test.h"

static uint8_t *from_hex(const char *text) {
    uint8_t *bytes = malloc(strlen(text) / 2);
    for (size_t i = 0; text[2 * i]; i++)
        bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    return bytes;
}

static void check_vector(char *line) {
    const char *name = strsep(&line, "\t");
    const long message_bits = strtol(strsep(&line, "\t"), NULL, 10);
    const long bits = strtol(strsep(&line, "\t"), NULL, 10);
    uint8_t *message = from_hex(strsep(&line, "\t"));
    uint8_t *expected = from_hex(strsep(&line, "\n"));
    const size_t bytes = (size_t)(bits + 7) / 8;
    uint8_t *got = malloc(bytes);
    ParitasCode *code = NULL;
    ParitasEncoder *encoder = NULL;
    int32_t k = 0;
    assert_ok(paritas_code_open(name, NULL, &code, &test_error));
    assert_ok(paritas_code_message(code, &k, NULL, &test_error));
    assert_int_equal(k, message_bits);
    assert_ok(paritas_encoder_create(code, &encoder, &test_error));
    const bool whole_word = strncmp(name, "nr_", 3) == 0;
    assert_int_equal(bits,
                     whole_word ? paritas_code_info(code)->columns : paritas_code_info(code)->n);
    (whole_word ? paritas_encode_words : paritas_encode)(encoder, message, 1, got);
    if (memcmp(got, expected, bytes) != 0)
        fail_msg("%s differs", name);
    paritas_encoder_destroy(encoder);
    paritas_code_destroy(code);
    free(got);
    free(expected);
    free(message);
}

static void encoders_equal_the_vectors(void **state) {
    FILE *file = fopen(test_shared_path(*state), "r");
    char *line = NULL;
    size_t capacity = 0;
    int count = 0;
    while (getline(&line, &capacity, file) > 0) {
        if (*line != '#') {
            check_vector(line);
            count++;
        }
    }
    assert_true(count >= 12);
    free(line);
    fclose(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(encoders_equal_the_vectors, "vectors/nr_codeblock.tsv"),
        cmocka_unit_test_prestate(encoders_equal_the_vectors, "vectors/wifi.tsv"),
        cmocka_unit_test_prestate(encoders_equal_the_vectors, "vectors/dvbs2.tsv"),
        cmocka_unit_test_prestate(encoders_equal_the_vectors, "vectors/ccsds.tsv"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
