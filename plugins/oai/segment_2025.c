#include <string.h>

#include "layout_2025.h"
#include "segment.h"

OAI_EXPORT OaiDecoder2025 LDPCdecoder;
OAI_EXPORT OaiEncoder2025 LDPCencoder;

OAI_EXPORT int ldpc_checkbuildver(const char *host_version, char **plugin_version) {
    static const OaiDates DATES = {20250814, 20260313, "2025.w33 to 2026.w11"};
    return oai_check_version(host_version, &DATES, plugin_version);
}

int32_t LDPCdecoder(const OaiDecoding2025 *parameters, const int8_t *llrs, uint8_t *output,
                    void *statistics, OaiAbort *abort) {
    (void)statistics;
    const OaiDecoding2025 *p = parameters;
    if (!p)
        return INT32_MAX;
    const ParitasNrBlockResult result = oai_decode_segment(
        &(OaiSegment){p->base_graph, p->lifting, p->rate_label, p->iterations, p->bits, p->crc_type,
                      p->output_mode, p->check_crc, llrs, output, abort});
    return result.passed ? result.iterations - 1 : p->iterations;
}

int32_t LDPCencoder(uint8_t **inputs, uint8_t *output, const OaiEncoding2025 *parameters) {
    const OaiEncoding2025 *p = parameters;
    if (!inputs || !output || !p)
        return -1;
    for (size_t j = 0; j < OAI_SEGMENTS_OF_A_CALL && p->first_segment + j < p->segments; j++) {
        uint8_t bits[PARITAS_NR_MAX_BUFFER];
        const int length = oai_encode_segment(p->base_graph, p->lifting, p->bits,
                                              inputs[p->first_segment + j], bits);
        if (length < 0)
            return -1;
        if (j == 0)
            memset(output, 0, (size_t)length);
        const uint8_t mask = (uint8_t)(1 << j);
        for (int i = 0; i < length; i++)
            output[i] |= (uint8_t)-bits[i] & mask;
    }
    return 0;
}
