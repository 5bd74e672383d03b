// The chain on the CPU. Each thread takes a batch from message to count, inside its own cache.
#include <stdlib.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/numbers.h"
#include "sim/crew.h"
#include "sim/source.h"

// Short frames go in batches of at least this many bits, so that calls cost little.
enum { MIN_BATCH_BITS = 1 << 14 };

typedef struct Chain {
    ParitasEncoder *encoder;
    ParitasDecoder *decoder;
    uint8_t *messages, *codewords, *decoded;
    float *llrs;
    ParitasFrameResult *results;
} Chain;

typedef struct CpuSource {
    Source source;
    Arena arena;
    const ParitasChannel *channel;
    bool all_zero;
    size_t thread_frames; // of one batch
    int chain_count;
    Chain *chains;
    Crew *crew;
} CpuSource;

static ParitasStatus send_frames(const CpuSource *cpu, const Chain *chain,
                                 const ParitasNoise *noise, size_t frames, ParitasError *error) {
    if (!cpu->all_zero) {
        paritas_random_bits(noise, cpu->source.k, frames, chain->messages);
        paritas_encode(chain->encoder, chain->messages, frames, chain->codewords);
    }
    return paritas_transmit(cpu->channel, noise, chain->codewords, cpu->source.n, frames,
                            chain->llrs, error);
}

static ParitasStatus run_batch(void *context, int thread, const ParitasNoise *noise, size_t frames,
                               Outcome *outcomes, ParitasError *error) {
    const CpuSource *cpu = context;
    const Chain *chain = &cpu->chains[thread];
    PT_TRY(send_frames(cpu, chain, noise, frames, error));
    const ParitasBatch batch = {
        .frames = frames, .llrs = chain->llrs, .output = chain->decoded, .results = chain->results};
    PT_TRY(paritas_decode(chain->decoder, &batch, error));
    const size_t bytes = pt_packed_bytes(cpu->source.k);
    for (size_t i = 0; i < frames; i++)
        outcomes[i] = judge(
            pt_count_bit_errors(chain->messages + i * bytes, chain->decoded + i * bytes, bytes),
            chain->results[i].status == PARITAS_FRAME_DECODED, chain->results[i].iterations,
            cpu->all_zero);
    return PARITAS_OK;
}

static ParitasStatus run(Source *source, const Job *job, Tally *tally, ParitasError *error) {
    return pt_crew_run(((CpuSource *)source)->crew, job, tally, error);
}

static ParitasStatus make_frame(Source *source, const ParitasNoise *noise, uint8_t *codeword,
                                float *llrs, ParitasError *error) {
    const CpuSource *cpu = (CpuSource *)source;
    PT_TRY(send_frames(cpu, cpu->chains, noise, 1, error));
    memcpy(codeword, cpu->chains->codewords, pt_packed_bytes(source->n));
    memcpy(llrs, cpu->chains->llrs, source->n * sizeof *llrs);
    return PARITAS_OK;
}

static void destroy(Source *source) {
    CpuSource *cpu = (CpuSource *)source;
    pt_crew_destroy(cpu->crew);
    for (int i = 0; i < cpu->chain_count; i++) {
        paritas_encoder_destroy(cpu->chains[i].encoder);
        paritas_decoder_destroy(cpu->chains[i].decoder);
    }
    pt_arena_free(&cpu->arena);
    free(cpu);
}

static ParitasStatus add_chain(CpuSource *cpu, const SourceRequest *request, ParitasError *error) {
    Chain *chain = &cpu->chains[cpu->chain_count++];
    ParitasDecoderSettings settings = request->decoder;
    settings.threads = 1;
    PT_TRY(paritas_decoder_create(request->subject, &settings, &chain->decoder, error));
    if (!request->all_zero)
        PT_TRY(paritas_encoder_create(request->subject, &chain->encoder, error));
    const ParitasDecoderInfo *info = paritas_decoder_info(chain->decoder);
    if (chain == cpu->chains)
        pt_describe_code(request->subject, chain->decoder, &cpu->source, request->curve);
    const size_t k = cpu->source.k, n = cpu->source.n;
    const size_t frames = PT_ROUND_UP(PT_CEIL_DIV(MIN_BATCH_BITS, n), info->batch_frames);
    cpu->thread_frames = frames;
    PT_ALLOC(&cpu->arena, chain->messages, frames * pt_packed_bytes(k), error);
    PT_ALLOC(&cpu->arena, chain->decoded, frames * pt_packed_bytes(k), error);
    PT_ALLOC(&cpu->arena, chain->codewords, frames * pt_packed_bytes(n), error);
    PT_ALLOC(&cpu->arena, chain->llrs, frames * n, error);
    PT_ALLOC(&cpu->arena, chain->results, frames, error);
    return PARITAS_OK;
}

ParitasStatus pt_cpu_source_create(const SourceRequest *request, Source **source,
                                   ParitasError *error) {
    CpuSource *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return PT_OUT_OF_MEMORY(error);
    cpu->source = (Source){.run = run, .frame = make_frame, .destroy = destroy};
    cpu->channel = request->channel;
    cpu->all_zero = request->all_zero;
    *source = &cpu->source;
    const int threads = request->decoder.threads;
    PT_ALLOC(&cpu->arena, cpu->chains, threads, error);
    while (cpu->chain_count < threads)
        PT_TRY(add_chain(cpu, request, error));
    cpu->source.batch_frames = cpu->thread_frames * (size_t)threads;
    return pt_crew_create(threads, cpu->thread_frames, run_batch, cpu, &cpu->crew, error);
}
