#include "device_list.h"

#include <stdlib.h>

#include "cli.h"

static json_t *describe_cpu(void) {
    ParitasCode *code = NULL;
    check(paritas_code_open("nr_bg2_z2", NULL, &code, &cli_error));
    ParitasDecoderSettings settings;
    paritas_decoder_default_settings(&settings);
    settings.device = "cpu";
    ParitasDecoder *decoder = NULL;
    check(paritas_decoder_create(code, &settings, &decoder, &cli_error));
    const ParitasDecoderInfo *info = paritas_decoder_info(decoder);
    json_t *cpu = json_pack("{ss ss ss ss si}", "id", "cpu", "name", info->device, "type", "cpu",
                            "isa", info->isa, "threads", info->threads);
    paritas_decoder_destroy(decoder);
    paritas_code_destroy(code);
    return cpu;
}

static json_t *describe_opencl(const ParitasDeviceInfo *info) {
    return json_pack(
        "{so ss ss ss ss ss si si sI sI sI sI sb sb}", "id", json_sprintf("opencl:%d", info->index),
        "name", info->name, "type", choice_word("cpu|gpu|accelerator", info->type), "vendor",
        info->vendor, "platform", info->platform, "driver", info->driver, "compute_units",
        info->compute_units, "clock_mhz", info->clock_mhz, "max_group_size",
        (json_int_t)info->max_group_size, "local_bytes", (json_int_t)info->local_bytes,
        "global_bytes", (json_int_t)info->global_bytes, "max_buffer_bytes",
        (json_int_t)info->max_buffer_bytes, "fp16", info->has_fp16, "fp64", info->has_fp64);
}

json_t *list_devices(void) {
    int capacity = 0, count = 0;
    check(paritas_list_devices(NULL, 0, &capacity, &cli_error));
    ParitasDeviceInfo *infos = allocate(capacity, sizeof *infos);
    check(paritas_list_devices(infos, capacity, &count, &cli_error));
    json_t *devices = json_array();
    int failed = json_array_append_new(devices, describe_cpu());
    for (int i = 0; i < MIN(count, capacity); i++)
        failed |= json_array_append_new(devices, describe_opencl(&infos[i]));
    if (failed)
        fail_system("cannot list the devices: memory ran out, or a name is not UTF-8");
    free(infos);
    return devices;
}

static const char *text(const json_t *device, const char *key) {
    return json_string_value(json_object_get(device, key));
}

static long long number(const json_t *device, const char *key) {
    return json_integer_value(json_object_get(device, key));
}

void print_devices(FILE *stream, const json_t *devices, bool numbered) {
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        const int indent = 10 + (numbered ? fprintf(stream, "%zu) ", i + 1) : 0);
        fprintf(stream, "%-10s%s\n%*s", text(device, "id"), text(device, "name"), indent, "");
        if (text(device, "isa")) {
            fprintf(stream, "native code, %s, %lld threads\n", text(device, "isa"),
                    number(device, "threads"));
            continue;
        }
        fprintf(stream, "%s on %s, driver %s\n%*s", text(device, "type"), text(device, "platform"),
                text(device, "driver"), indent, "");
        fprintf(stream, "%lld units at %lld MHz, %lld MiB, %lld KiB local, groups of %lld%s%s\n",
                number(device, "compute_units"), number(device, "clock_mhz"),
                number(device, "global_bytes") >> 20, number(device, "local_bytes") >> 10,
                number(device, "max_group_size"),
                json_is_true(json_object_get(device, "fp16")) ? ", fp16" : "",
                json_is_true(json_object_get(device, "fp64")) ? ", fp64" : "");
    }
}
