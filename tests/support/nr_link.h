// Sends random transport blocks through noise, for the tests of receivers.
#pragma once

#include "paritas/nr.h"

typedef struct Transfer {
    ParitasNrFormat format;
    uint8_t *sent, *received; // payloads
    void *llrs;               // of the latest transmission
} Transfer;

// With a random payload.
Transfer transfer_start(ParitasNrFormat format, uint64_t *seed);
Transfer transfer_allocate(int mcs_table, int mcs, int prbs, uint64_t *seed);
void transfer_free(Transfer *transfer);

// Sends the present format as +-`amplitude` with noise at `esn0_db`, rounded to `type`.
void transfer_send(Transfer *transfer, double esn0_db, double amplitude, ParitasLlrType type,
                   uint64_t *seed);
ParitasNrReception transfer_reception(const Transfer *transfer, ParitasNrHarq *harq);
bool transfer_arrived(const Transfer *transfer);

// An Es/N0 at which the format decodes, while some of its bits still arrive wrong.
double transfer_safe_esn0(const Transfer *transfer);
