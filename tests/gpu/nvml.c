/* A stand-in libnvidia-ml.so.1, so that the real pynvml can be driven with no GPU.
 *
 * It reads the file named by FAKE_NVML on every nvmlInit. One record a line:
 *   gpu PARENT TOTAL_MIB RESERVED_MIB USED_MIB MAJOR MINOR UUID NAME...   PARENT is -1, or the card of a MIG slice
 *   process DEVICE PID USED_MIB                                           USED_MIB is -1 when the driver won't say
 *   fail FUNCTION CODE
 *   lose INDEX                                                            that card has fallen off the bus
 *   driver VERSION
 *   hang
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef unsigned long long bytes;
typedef struct { int parent, major, minor; bytes total, reserved, used; char uuid[80], name[96]; } device;
typedef struct { unsigned pid; bytes used; unsigned gpu_instance, compute_instance; } process;

enum { OK = 0, INVALID_ARGUMENT = 2, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7, GPU_IS_LOST = 15, MOST = 64 };
static device devices[MOST];
static struct { int device; unsigned pid; long long used; } processes[MOST];
static struct { char function[80]; int code; } failures[MOST];
static int device_count, process_count, failure_count, lost;
static char driver[32];

static int failure(const char *function) {
    for (int i = 0; i < failure_count; i++)
        if (!strcmp(failures[i].function, function)) return failures[i].code;
    return OK;
}
#define MAY_FAIL if (failure(__func__)) return failure(__func__)

static device *child(int parent, unsigned index) {
    for (int i = 0; i < device_count; i++)
        if (devices[i].parent == parent && index-- == 0) return &devices[i];
    return NULL;
}

int nvmlInitWithFlags(unsigned flags) {
    char line[400];
    FILE *file = fopen(getenv("FAKE_NVML"), "r");
    device_count = process_count = failure_count = 0;
    lost = -1;
    strcpy(driver, "550.54.15");
    while (fgets(line, sizeof line, file)) {
        device *d = &devices[device_count];
        while (!strcmp(line, "hang\n")) pause();
        sscanf(line, "lose %d", &lost);
        sscanf(line, "driver %31s", driver);
        device_count += sscanf(line, "gpu %d %llu %llu %llu %d %d %79s %95[^\n]", &d->parent, &d->total, &d->reserved,
                               &d->used, &d->major, &d->minor, d->uuid, d->name) == 8;
        process_count += sscanf(line, "process %d %u %lld", &processes[process_count].device,
                                &processes[process_count].pid, &processes[process_count].used) == 3;
        failure_count += sscanf(line, "fail %79s %d", failures[failure_count].function,
                                &failures[failure_count].code) == 2;
    }
    fclose(file);
    MAY_FAIL;
    return OK;
}

int nvmlShutdown(void) { return OK; }
const char *nvmlErrorString(int code) { return "stand-in error"; }
int nvmlSystemGetDriverVersion(char *text, unsigned size) { MAY_FAIL; snprintf(text, size, "%s", driver); return OK; }
int nvmlDeviceGetCount_v2(unsigned *count) { MAY_FAIL; for (*count = 0; child(-1, *count);) ++*count; return OK; }
int nvmlDeviceGetName(device *d, char *text, unsigned size) { MAY_FAIL; snprintf(text, size, "%s", d->name); return OK; }
int nvmlDeviceGetUUID(device *d, char *text, unsigned size) { MAY_FAIL; snprintf(text, size, "%s", d->uuid); return OK; }
int nvmlDeviceGetUtilizationRates(device *d, unsigned *rates) { MAY_FAIL; rates[0] = 87; rates[1] = 40; return OK; }
int nvmlDeviceGetTemperature(device *d, int sensor, unsigned *celsius) { MAY_FAIL; *celsius = 61; return OK; }
int nvmlDeviceGetPowerUsage(device *d, unsigned *milliwatts) { MAY_FAIL; *milliwatts = 312500; return OK; }
int nvmlDeviceGetMaxMigDeviceCount(device *d, unsigned *count) { MAY_FAIL; *count = 7; return OK; }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, device **d) {
    MAY_FAIL;
    if (index == lost) return GPU_IS_LOST;
    return (*d = child(-1, index)) ? OK : INVALID_ARGUMENT;
}

int nvmlDeviceGetCudaComputeCapability(device *d, int *major, int *minor) {
    MAY_FAIL;
    *major = d->major, *minor = d->minor;
    return OK;
}

int nvmlDeviceGetMigMode(device *d, unsigned *current, unsigned *pending) {
    MAY_FAIL;
    *current = *pending = child(d - devices, 0) != NULL;
    return OK;
}

int nvmlDeviceGetMigDeviceHandleByIndex(device *d, unsigned index, device **slice) {
    return (*slice = child(d - devices, index)) ? OK : NOT_FOUND;
}

/* As in nvml.h: the first version counts the driver's reservation as used, and the second lists it apart. */
int nvmlDeviceGetMemoryInfo(device *d, struct { bytes total, free, used; } *memory) {
    MAY_FAIL;
    memory->total = d->total << 20;
    memory->used = (d->used + d->reserved) << 20;
    memory->free = memory->total - memory->used;
    return OK;
}

int nvmlDeviceGetMemoryInfo_v2(device *d, struct { unsigned version; bytes total, reserved, free, used; } *memory) {
    MAY_FAIL;
    memory->total = d->total << 20, memory->reserved = d->reserved << 20, memory->used = d->used << 20;
    memory->free = memory->total - memory->reserved - memory->used;
    return OK;
}

int nvmlDeviceGetComputeRunningProcesses_v2(device *d, unsigned *count, process *found) {
    MAY_FAIL;
    unsigned room = *count;
    *count = 0;
    for (int i = 0; i < process_count; i++) {
        if (&devices[processes[i].device] != d) continue;
        bytes used = processes[i].used < 0 ? -1ULL : (bytes)processes[i].used << 20;
        if (*count < room) found[*count] = (process){processes[i].pid, used};
        ++*count;
    }
    return *count > room ? INSUFFICIENT_SIZE : OK;
}

int nvmlDeviceGetComputeRunningProcesses_v3(device *d, unsigned *count, process *found) {
    MAY_FAIL;
    return nvmlDeviceGetComputeRunningProcesses_v2(d, count, found);
}
