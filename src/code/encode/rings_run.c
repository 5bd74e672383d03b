// Runs the operations of rings.h with the best instructions at hand.
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/numbers.h"
#include "code/encode/rings.h"
#include "code/encode/words.h"

static void sum_prefixes(const RingEncoder *encoder, const RingOperation *operation,
                         const RingSource *source) {
    for (int32_t frame = 0; frame < encoder->frames; frame++) {
        uint64_t carry = 0;
        for (int32_t i = frame; i < operation->length; i += encoder->frames) {
            const uint64_t word = encoder->memory[source->address + i];
            uint64_t sums = word;
            for (int shift = 1; shift < 64; shift *= 2)
                sums ^= sums >> shift;
            encoder->memory[operation->target + i] = sums ^ word ^ carry;
            carry ^= -(sums & 1);
        }
    }
}

static void multiply_generic(const RingEncoder *encoder, const RingOperation *operation,
                             const RingSource *sources) {
    typedef uint64_t Pair __attribute__((vector_size(16), aligned(8), may_alias));
    for (int32_t i = 0; i < operation->length; i += 2) {
        Pair low = {0};
        Pair high = {0};
        for (const RingSource *source = sources; source < sources + operation->count; source++) {
            const Pair words = *(const Pair *)(encoder->memory + source->address + i);
            for (uint64_t factor = source->left; factor; factor &= factor - 1) {
                low ^= words << __builtin_ctzll(factor);
                high ^= words >> (63 - __builtin_ctzll(factor));
            }
        }
        *(Pair *)(encoder->memory + operation->target + i) = low;
        *(Pair *)(encoder->memory + encoder->spare + i) = high >> 1;
    }
}

#define NAME(name) name##_generic
#define TARGET
#define WIDTH 2
#include "code/encode/rings_kernel.h"

#ifdef __x86_64__
#define NAME(name) name##_avx2
#define TARGET __attribute__((target("avx2")))
#define WIDTH 4
#include "code/encode/rings_kernel.h" // NOLINT(readability-duplicate-include)

#define NAME(name) name##_avx512
#define TARGET __attribute__((target("avx512f")))
#define WIDTH 8
#include "code/encode/rings_kernel.h" // NOLINT(readability-duplicate-include)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_MULTIPLY(name, features, Vector, mm, si, broadcast, multiply)                       \
    __attribute__((target(features))) static void name(                                            \
        const RingEncoder *encoder, const RingOperation *operation, const RingSource *sources) {   \
        for (int32_t i = 0; i < operation->length; i += sizeof(Vector) / 8) {                      \
            uint64_t *memory = encoder->memory + i;                                                \
            Vector even = {0};                                                                     \
            Vector odd = {0};                                                                      \
            for (int32_t j = 0; j < operation->count; j++) {                                       \
                const Vector words = mm##_loadu_##si((const void *)(memory + sources[j].address)); \
                const Vector factor = broadcast((long long)sources[j].left);                       \
                even ^= multiply(words, factor, 0);                                                \
                odd ^= multiply(words, factor, 1);                                                 \
            }                                                                                      \
            mm##_storeu_##si((void *)(memory + operation->target),                                 \
                             mm##_unpacklo_epi64(even, odd));                                      \
            mm##_storeu_##si((void *)(memory + encoder->spare), mm##_unpackhi_epi64(even, odd));   \
        }                                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_MULTIPLY(multiply_pclmul, "pclmul", __m128i, _mm, si128, _mm_set1_epi64x,
                _mm_clmulepi64_si128)
DEFINE_MULTIPLY(multiply_avx512, "avx512f,vpclmulqdq", __m512i, _mm512, si512, _mm512_set1_epi64,
                _mm512_clmulepi64_epi128)
#endif

void pt_ring_choose_kernels(RingEncoder *encoder, Isa isa) {
    encoder->run = run_generic;
    encoder->multiply = multiply_generic;
#ifdef __x86_64__
    if (isa >= PT_ISA_AVX2)
        encoder->run = isa == PT_ISA_AVX512 ? run_avx512 : run_avx2;
    if (isa >= PT_ISA_AVX2 && __builtin_cpu_supports("pclmul"))
        encoder->multiply = multiply_pclmul;
    if (isa == PT_ISA_AVX512 && __builtin_cpu_supports("vpclmulqdq"))
        encoder->multiply = multiply_avx512;
#else
    (void)isa;
#endif
}

static void load_frame(const uint8_t *frame, size_t bytes, size_t stride, uint64_t *words) {
#pragma GCC unroll 4
    for (size_t i = 0; i < bytes / 8; i++)
        words[i * stride] = pt_load_word(frame + 8 * i, 8, 0);
    if (bytes % 8)
        words[bytes / 8 * stride] = pt_load_word(frame, bytes, bytes / 8);
}

static void store_frame(const uint64_t *words, size_t bits, size_t stride, uint8_t *frame) {
#pragma GCC unroll 4
    for (size_t i = 0; i < bits / 64; i++)
        pt_store_word(frame + 8 * i, 8, 0, words[i * stride]);
    if (bits % 64)
        pt_store_word(frame, pt_packed_bytes(bits), bits / 64,
                      words[bits / 64 * stride] & ~(UINT64_MAX >> bits % 64));
}

void pt_ring_encode(const RingEncoder *encoder, const uint8_t *messages, bool whole_words,
                    uint8_t *output) {
    const size_t frames = (size_t)encoder->frames;
    const size_t message_bytes = pt_packed_bytes(encoder->message.bits);
    const BitString result = whole_words ? encoder->word : encoder->codeword;
    for (size_t frame = 0; frame < frames; frame++)
        load_frame(messages + frame * message_bytes, message_bytes, frames,
                   encoder->memory + encoder->message.address + frame);
    encoder->run(encoder, whole_words ? encoder->word_operations : encoder->codeword_operations);
    for (size_t frame = 0; frame < frames; frame++)
        store_frame(encoder->memory + result.address + frame, result.bits, frames,
                    output + frame * pt_packed_bytes(result.bits));
}

void pt_ring_encode_start(const RingEncoder *encoder, const uint8_t *message, int32_t columns,
                          int32_t z, uint8_t *word) {
    load_frame(message, pt_packed_bytes(encoder->message.bits), 1,
               encoder->memory + encoder->message.address);
    encoder->run(encoder, encoder->column_operations[columns - 1]);
    store_frame(encoder->memory + encoder->word.address, (size_t)columns * z, 1, word);
}
