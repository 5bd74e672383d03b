#include "host.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_CODECS = 256 };

// The ABI has no handle to keep this in. Codecs are lent from a stack, so that a thread tends to
// get the one that is still in its cache.
static struct {
    pthread_mutex_t mutex;
    pthread_cond_t returned;
    OaiCodec all[MAX_CODECS], idle[MAX_CODECS];
    int count, idle_count;
    _Atomic bool opencl;
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER};

bool oai_is_aborted(void *flag) {
    OaiAbort *shared = flag;
    if (!shared)
        return false;
    pthread_mutex_lock(&shared->mutex);
    const bool failed = shared->failed;
    pthread_mutex_unlock(&shared->mutex);
    return failed;
}

void oai_abort(OaiAbort *flag) {
    if (!flag)
        return;
    pthread_mutex_lock(&flag->mutex);
    flag->failed = true;
    pthread_mutex_unlock(&flag->mutex);
}

// In reverse, because the first decoder owns the device.
static void destroy_codecs(void) {
    while (pool.count > 0) {
        const OaiCodec *codec = &pool.all[--pool.count];
        paritas_nr_encoder_destroy(codec->encoder);
        paritas_nr_decoder_destroy(codec->decoder);
    }
    pool.idle_count = 0;
}

static bool add_codec(const ParitasNrSettings *settings, ParitasError *error) {
    OaiCodec *codec = &pool.all[pool.count++];
    *codec = (OaiCodec){0};
    if (paritas_nr_encoder_create(&codec->encoder, error) != PARITAS_OK ||
        paritas_nr_decoder_create(settings, &codec->decoder, error) != PARITAS_OK)
        return false;
    pool.idle[pool.idle_count++] = *codec;
    return true;
}

static bool create_codecs(ParitasError *error) {
    ParitasNrSettings settings;
    paritas_nr_default_settings(&settings);
    settings.decoder.threads = 1;
    settings.decoder.llr_type = PARITAS_LLR_INT16;
    settings.max_code_blocks = OAI_MAX_BATCH;
    settings.max_harq_blocks = 0;
    if (!add_codec(&settings, error))
        return false;
    settings.decoder.opencl_device = paritas_nr_decoder_info(pool.all[0].decoder)->opencl_device;
    pool.opencl = settings.decoder.opencl_device != NULL;
    // Two for each core, as a thread of higher priority may interrupt one that holds a codec.
    const long wanted = pool.opencl ? OAI_OPENCL_CODECS : 2 * sysconf(_SC_NPROCESSORS_ONLN);
    while (pool.count < wanted && pool.count < MAX_CODECS)
        if (!add_codec(&settings, error))
            return false;
    return true;
}

int32_t oai_start(void) {
    ParitasError error;
    pthread_mutex_lock(&pool.mutex);
    const bool ready = pool.count > 0 || create_codecs(&error);
    if (!ready) {
        fprintf(stderr, "paritas: %s\n", error.message);
        destroy_codecs();
    }
    pthread_mutex_unlock(&pool.mutex);
    return ready ? 0 : -1;
}

int32_t oai_stop(void) {
    pthread_mutex_lock(&pool.mutex);
    while (pool.idle_count < pool.count)
        pthread_cond_wait(&pool.returned, &pool.mutex);
    destroy_codecs();
    pthread_cond_broadcast(&pool.returned);
    pthread_mutex_unlock(&pool.mutex);
    return 0;
}

bool oai_uses_opencl(void) {
    return pool.opencl;
}

bool oai_borrow(OaiCodec *codec) {
    pthread_mutex_lock(&pool.mutex);
    while (pool.count > 0 && pool.idle_count == 0)
        pthread_cond_wait(&pool.returned, &pool.mutex);
    const bool started = pool.count > 0;
    if (started)
        *codec = pool.idle[--pool.idle_count];
    pthread_mutex_unlock(&pool.mutex);
    return started;
}

void oai_return(const OaiCodec *codec) {
    pthread_mutex_lock(&pool.mutex);
    pool.idle[pool.idle_count++] = *codec;
    pthread_cond_broadcast(&pool.returned);
    pthread_mutex_unlock(&pool.mutex);
}
