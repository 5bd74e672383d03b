// Two users share each 5G slot. A transport block that fails is sent again with the next
// redundancy version, and combined with what was received before.
#include <string.h>

#include "check.h"

enum { USERS = 2, MAX_BITS = 20000, MAX_CODE_BLOCKS = 4 };

typedef struct User {
    int mcs;
    double esn0_db;
    ParitasNrFormat format;
    ParitasNrHarq *harq;
    uint8_t sent[MAX_BITS / 8], received[MAX_BITS / 8];
    float llrs[MAX_BITS];
    bool done;
} User;

static User users[USERS] = {{.mcs = 4, .esn0_db = 0}, {.mcs = 9, .esn0_db = -2}};

static ParitasNrReception transmit(ParitasNrEncoder *encoder, User *user, int round) {
    static const int VERSIONS[] = {0, 2, 3, 1};
    uint8_t coded[MAX_BITS / 8];
    user->format.rv = VERSIONS[round];
    check(paritas_nr_encode(encoder, &user->format, user->sent, coded, &error));
    const ParitasNoise noise = {.level = user->esn0_db, .seed = user->mcs, .transmission = round};
    check(paritas_transmit(NULL, &noise, coded, user->format.coded_bits, 1, user->llrs, &error));
    return (ParitasNrReception){.format = user->format,
                                .llrs = user->llrs,
                                .harq = user->harq,
                                .new_data = round == 0,
                                .payload = user->received};
}

static void run_slot(ParitasNrEncoder *encoder, ParitasNrDecoder *decoder, int round) {
    ParitasNrReception slot[USERS];
    User *owners[USERS];
    size_t count = 0;
    for (User *user = users; user < users + USERS; user++)
        if (!user->done) {
            owners[count] = user;
            slot[count++] = transmit(encoder, user, round);
        }
    check(paritas_nr_decode(decoder, slot, count, &error));
    for (size_t i = 0; i < count; i++) {
        owners[i]->done = slot[i].result.status == PARITAS_NR_DECODED;
        printf("slot %d, MCS %d: %s\n", round, owners[i]->mcs, owners[i]->done ? "ACK" : "NACK");
    }
}

int main(void) {
    ParitasNrEncoder *encoder = NULL;
    ParitasNrDecoder *decoder = NULL;
    check(paritas_nr_encoder_create(&encoder, &error));
    check(paritas_nr_decoder_create(NULL, &decoder, &error));
    for (User *user = users; user < users + USERS; user++) {
        const ParitasNrAllocation allocation = {
            .mcs_table = 1, .mcs = user->mcs, .prbs = 50, .res_per_prb = 156, .layers = 1};
        check(paritas_nr_allocate(&allocation, &user->format, &error));
        check(paritas_nr_harq_create(decoder, MAX_CODE_BLOCKS, NULL, &user->harq, &error));
        paritas_random_bits(&(ParitasNoise){.seed = user->mcs}, user->format.tbs, 1, user->sent);
    }
    for (int round = 0; round < 4 && !(users[0].done && users[1].done); round++)
        run_slot(encoder, decoder, round);

    bool right = true;
    for (User *user = users; user < users + USERS; user++) {
        right &= user->done && memcmp(user->sent, user->received, sizeof user->sent) == 0;
        paritas_nr_harq_destroy(user->harq);
    }
    paritas_nr_decoder_destroy(decoder);
    paritas_nr_encoder_destroy(encoder);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
