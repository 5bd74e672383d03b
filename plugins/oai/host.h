// What all versions of OpenAirInterface share, and what the plug-ins keep between its calls.
#pragma once

#include <pthread.h>

#include "paritas/nr.h"

#define OAI_EXPORT __attribute__((visibility("default")))
#define OAI_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field)
#define OAI_SIZE(type, size) _Static_assert(sizeof(type) == (size), #type)

// The blocks of one call to an OpenCL device, and the calls that can be under way.
enum { OAI_MAX_BATCH = 256, OAI_OPENCL_CODECS = 4 };

typedef int OaiCheckCrc(uint8_t *bytes, uint32_t bits, uint8_t crc_type);

// Shared by the segments of one transport block.
typedef struct OaiAbort {
    pthread_mutex_t mutex;
    bool failed;
} OaiAbort;

// Both accept NULL. The first has the form that ParitasNrHost asks for.
bool oai_is_aborted(void *flag);
void oai_abort(OaiAbort *flag);

// Commit dates, as YYYYMMDD, of the hosts that have a plug-in's layout. Each layout defines them.
typedef struct OaiDates {
    int first, last;
    const char *tags;
} OaiDates;
extern const OaiDates OAI_DATES;

// Makes every codec, once however often it is called. 0, or -1 with the cause on standard error.
int32_t oai_start(void);
// Waits for the calls under way.
int32_t oai_stop(void);
bool oai_uses_opencl(void);

typedef struct OaiCodec {
    ParitasNrEncoder *encoder;
    ParitasNrDecoder *decoder;
} OaiCodec;

// Waits until a codec is free. False before oai_start.
bool oai_borrow(OaiCodec *codec);
void oai_return(const OaiCodec *codec);
