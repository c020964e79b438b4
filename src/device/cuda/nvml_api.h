/* Declares the part of NVML's interface that gemmbench uses, because some toolkits lack nvml.h.
 * tests/vendor/check_nvml.c checks it against the real header. */
#pragma once

#ifndef NVML_API_VERSION
typedef unsigned nvmlReturn_t, nvmlClockType_t, nvmlTemperatureSensors_t, nvmlMemoryErrorType_t,
    nvmlEccCounterType_t, nvmlEnableState_t, nvmlGpuVirtualizationMode_t;
typedef struct nvmlDevice_st *nvmlDevice_t;
typedef struct nvmlEventSet_st *nvmlEventSet_t;
typedef struct nvml_field nvmlFieldValue_t;
typedef struct nvml_temperature nvmlTemperature_t;
typedef struct nvml_process nvmlProcessInfo_t;
typedef struct nvml_event nvmlEventData_t;
typedef struct nvml_sram nvmlEccSramErrorStatus_t;
typedef struct nvml_fabric nvmlGpuFabricInfoV_t;
typedef struct nvml_first_fabric nvmlGpuFabricInfo_t;
#endif

struct nvml_field {
    unsigned fieldId, scopeId;
    long long timestamp, latencyUsec;
    unsigned valueType;
    nvmlReturn_t nvmlReturn;
    union {
        double dVal;
        int siVal;
        unsigned uiVal;
        unsigned long ulVal;
        unsigned long long ullVal;
        long long sllVal;
        unsigned short usVal;
    } value;
};

struct nvml_temperature {
    unsigned version;
    nvmlTemperatureSensors_t sensorType;
    int temperature;
};

struct nvml_process {
    unsigned pid;
    unsigned long long usedGpuMemory;
    unsigned gpuInstanceId, computeInstanceId;
};

struct nvml_event {
    nvmlDevice_t device;
    unsigned long long eventType, eventData;
    unsigned gpuInstanceId, computeInstanceId;
};

struct nvml_sram {
    unsigned version;
    unsigned long long counts[11];
    unsigned bThresholdExceeded;
};

/* The older call, nvmlDeviceGetGpuFabricInfo, takes this struct, which has no version. */
struct nvml_first_fabric {
    unsigned char clusterUuid[16];
    nvmlReturn_t status;
    unsigned cliqueId;
    unsigned char state;
};

/* This is version 3. Version 2 is the same without the last member. */
struct nvml_fabric {
    unsigned version;
    unsigned char clusterUuid[16];
    nvmlReturn_t status;
    unsigned cliqueId;
    unsigned char state;
    unsigned healthMask;
    unsigned char healthSummary;
};

/* Each row gives our name, NVML's name and the value. */
#define NVML_CONSTANTS(X)                                                              \
    X(NV_SUCCESS, NVML_SUCCESS, 0)                                                     \
    X(NV_INVALID, NVML_ERROR_INVALID_ARGUMENT, 2)                                      \
    X(NV_UNSUPPORTED, NVML_ERROR_NOT_SUPPORTED, 3)                                     \
    X(NV_FORBIDDEN, NVML_ERROR_NO_PERMISSION, 4)                                       \
    X(NV_TOO_SMALL, NVML_ERROR_INSUFFICIENT_SIZE, 7)                                   \
    X(NV_NO_DRIVER, NVML_ERROR_DRIVER_NOT_LOADED, 9)                                   \
    X(NV_TIMEOUT, NVML_ERROR_TIMEOUT, 10)                                              \
    X(NV_NO_FUNCTION, NVML_ERROR_FUNCTION_NOT_FOUND, 13)                               \
    X(NV_GPU_LOST, NVML_ERROR_GPU_IS_LOST, 15)                                         \
    X(NV_NEEDS_RESET, NVML_ERROR_RESET_REQUIRED, 16)                                   \
    X(NV_MISMATCH, NVML_ERROR_LIB_RM_VERSION_MISMATCH, 18)                             \
    X(NV_UNKNOWN_VERSION, NVML_ERROR_ARGUMENT_VERSION_MISMATCH, 25)                    \
    X(NV_CLOCK_SM, NVML_CLOCK_SM, 1)                                                   \
    X(NV_CLOCK_MEMORY, NVML_CLOCK_MEM, 2)                                              \
    X(NV_TEMPERATURE_GPU, NVML_TEMPERATURE_GPU, 0)                                     \
    X(NV_TEMPERATURE_V1, nvmlTemperature_v1, 0x100000c)                                \
    X(NV_ECC_CORRECTED, NVML_MEMORY_ERROR_TYPE_CORRECTED, 0)                           \
    X(NV_ECC_UNCORRECTED, NVML_MEMORY_ERROR_TYPE_UNCORRECTED, 1)                       \
    X(NV_ECC_VOLATILE, NVML_VOLATILE_ECC, 0)                                           \
    X(NV_ENABLED, NVML_FEATURE_ENABLED, 1)                                             \
    X(NV_SRAM_V1, nvmlEccSramErrorStatus_v1, 0x1000068)                                \
    X(NV_FABRIC_V2, nvmlGpuFabricInfo_v2, 0x2000024)                                   \
    X(NV_FABRIC_V3, nvmlGpuFabricInfo_v3, 0x3000028)                                   \
    X(NV_FABRIC_NOT_STARTED, NVML_GPU_FABRIC_STATE_NOT_STARTED, 1)                     \
    X(NV_FABRIC_IN_PROGRESS, NVML_GPU_FABRIC_STATE_IN_PROGRESS, 2)                     \
    X(NV_FABRIC_COMPLETED, NVML_GPU_FABRIC_STATE_COMPLETED, 3)                         \
    X(NV_FABRIC_UNHEALTHY, NVML_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY, 2)                \
    X(NV_FABRIC_LIMITED, NVML_GPU_FABRIC_HEALTH_SUMMARY_LIMITED_CAPACITY, 3)           \
    X(NV_FABRIC_FLAG_MASK, NVML_GPU_FABRIC_HEALTH_MASK_WIDTH_DEGRADED_BW, 0x3)         \
    X(NV_FABRIC_FLAG_TRUE, NVML_GPU_FABRIC_HEALTH_MASK_DEGRADED_BW_TRUE, 1)            \
    X(NV_FABRIC_DEGRADED_SHIFT, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW, 0)      \
    X(NV_FABRIC_BAD_ROUTE_SHIFT, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY, 4) \
    X(NV_PASSTHROUGH, NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH, 1)                     \
    X(NV_VGPU, NVML_GPU_VIRTUALIZATION_MODE_VGPU, 2)                                   \
    X(NV_EVENT_XID, nvmlEventTypeXidCriticalError, 0x8)                                \
    X(NV_FIELD_RETIRED_CORRECTED, NVML_FI_DEV_RETIRED_SBE, 29)                         \
    X(NV_FIELD_RETIRED_UNCORRECTED, NVML_FI_DEV_RETIRED_DBE, 30)                       \
    X(NV_FIELD_MEMORY_TEMPERATURE, NVML_FI_DEV_MEMORY_TEMP, 82)                        \
    X(NV_FIELD_NVLINKS, NVML_FI_DEV_NVLINK_LINK_COUNT, 91)                             \
    X(NV_FIELD_C2C_LINKS, NVML_FI_DEV_C2C_LINK_COUNT, 170)                             \
    X(NV_FIELD_POWER_INSTANT, NVML_FI_DEV_POWER_INSTANT, 186)                          \
    X(NV_FIELD_RECOVERY_ACTION, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION, 230)              \
    X(NV_VALUE_DOUBLE, NVML_VALUE_TYPE_DOUBLE, 0)                                      \
    X(NV_VALUE_UINT, NVML_VALUE_TYPE_UNSIGNED_INT, 1)                                  \
    X(NV_VALUE_ULONG, NVML_VALUE_TYPE_UNSIGNED_LONG, 2)                                \
    X(NV_VALUE_ULLONG, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG, 3)                          \
    X(NV_VALUE_LLONG, NVML_VALUE_TYPE_SIGNED_LONG_LONG, 4)                             \
    X(NV_VALUE_INT, NVML_VALUE_TYPE_SIGNED_INT, 5)                                     \
    X(NV_VALUE_USHORT, NVML_VALUE_TYPE_UNSIGNED_SHORT, 6)                              \
    X(NV_REASON_CLOCK_SETTING, nvmlClocksEventReasonApplicationsClocksSetting, 0x2)    \
    X(NV_REASON_POWER_CAP, nvmlClocksEventReasonSwPowerCap, 0x4)                       \
    X(NV_REASON_HW_SLOWDOWN, nvmlClocksThrottleReasonHwSlowdown, 0x8)                  \
    X(NV_REASON_SW_THERMAL, nvmlClocksEventReasonSwThermalSlowdown, 0x20)              \
    X(NV_REASON_HW_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown, 0x40)           \
    X(NV_REASON_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown, 0x80)

enum {
#define NVML_CONSTANT(ours, theirs, value) ours = (value),
    NVML_CONSTANTS(NVML_CONSTANT)
#undef NVML_CONSTANT
};

/* Each row gives a call's exported name and its parameters. All calls return nvmlReturn_t. */
#define NVML_CALLS(X)                                                                          \
    X(nvmlInit_v2, void)                                                                       \
    X(nvmlSystemGetDriverVersion, char *, unsigned)                                            \
    X(nvmlDeviceGetHandleByUUID, const char *, nvmlDevice_t *)                                 \
    X(nvmlDeviceGetHandleByPciBusId_v2, const char *, nvmlDevice_t *)                          \
    X(nvmlDeviceGetDeviceHandleFromMigDeviceHandle, nvmlDevice_t, nvmlDevice_t *)              \
    X(nvmlDeviceGetSerial, nvmlDevice_t, char *, unsigned)                                     \
    X(nvmlDeviceGetBoardPartNumber, nvmlDevice_t, char *, unsigned)                            \
    X(nvmlDeviceGetVbiosVersion, nvmlDevice_t, char *, unsigned)                               \
    X(nvmlDeviceGetModuleId, nvmlDevice_t, unsigned *)                                         \
    X(nvmlDeviceGetEnforcedPowerLimit, nvmlDevice_t, unsigned *)                               \
    X(nvmlDeviceGetPowerManagementDefaultLimit, nvmlDevice_t, unsigned *)                      \
    X(nvmlDeviceGetGpuMaxPcieLinkGeneration, nvmlDevice_t, unsigned *)                         \
    X(nvmlDeviceGetMaxPcieLinkGeneration, nvmlDevice_t, unsigned *)                            \
    X(nvmlDeviceGetMaxPcieLinkWidth, nvmlDevice_t, unsigned *)                                 \
    X(nvmlDeviceGetCurrPcieLinkGeneration, nvmlDevice_t, unsigned *)                           \
    X(nvmlDeviceGetCurrPcieLinkWidth, nvmlDevice_t, unsigned *)                                \
    X(nvmlDeviceGetPcieReplayCounter, nvmlDevice_t, unsigned *)                                \
    X(nvmlDeviceGetClockInfo, nvmlDevice_t, nvmlClockType_t, unsigned *)                       \
    X(nvmlDeviceGetPowerUsage, nvmlDevice_t, unsigned *)                                       \
    X(nvmlDeviceGetFieldValues, nvmlDevice_t, int, nvmlFieldValue_t *)                         \
    X(nvmlDeviceGetTemperatureV, nvmlDevice_t, nvmlTemperature_t *)                            \
    X(nvmlDeviceGetTemperature, nvmlDevice_t, nvmlTemperatureSensors_t, unsigned *)            \
    X(nvmlDeviceGetCurrentClocksEventReasons, nvmlDevice_t, unsigned long long *)              \
    X(nvmlDeviceGetCurrentClocksThrottleReasons, nvmlDevice_t, unsigned long long *)           \
    X(nvmlDeviceGetTotalEccErrors, nvmlDevice_t, nvmlMemoryErrorType_t, nvmlEccCounterType_t,  \
      unsigned long long *)                                                                    \
    X(nvmlDeviceGetEccMode, nvmlDevice_t, nvmlEnableState_t *, nvmlEnableState_t *)            \
    X(nvmlDeviceGetRetiredPagesPendingStatus, nvmlDevice_t, nvmlEnableState_t *)               \
    X(nvmlDeviceGetSramEccErrorStatus, nvmlDevice_t, nvmlEccSramErrorStatus_t *)               \
    X(nvmlDeviceGetGpuFabricInfo, nvmlDevice_t, nvmlGpuFabricInfo_t *)                         \
    X(nvmlDeviceGetGpuFabricInfoV, nvmlDevice_t, nvmlGpuFabricInfoV_t *)                       \
    X(nvmlDeviceGetVirtualizationMode, nvmlDevice_t, nvmlGpuVirtualizationMode_t *)            \
    X(nvmlDeviceGetRemappedRows, nvmlDevice_t, unsigned *, unsigned *, unsigned *, unsigned *) \
    X(nvmlDeviceGetNvLinkState, nvmlDevice_t, unsigned, nvmlEnableState_t *)                   \
    X(nvmlDeviceGetComputeRunningProcesses_v3, nvmlDevice_t, unsigned *, nvmlProcessInfo_t *)  \
    X(nvmlDeviceGetSupportedEventTypes, nvmlDevice_t, unsigned long long *)                    \
    X(nvmlDeviceRegisterEvents, nvmlDevice_t, unsigned long long, nvmlEventSet_t)              \
    X(nvmlEventSetCreate, nvmlEventSet_t *)                                                    \
    X(nvmlEventSetWait_v2, nvmlEventSet_t, nvmlEventData_t *, unsigned)                        \
    X(nvmlEventSetFree, nvmlEventSet_t)

typedef struct nvml_calls {
#define NVML_MEMBER(call, ...) nvmlReturn_t (*(call))(__VA_ARGS__);
    NVML_CALLS(NVML_MEMBER)
#undef NVML_MEMBER
} nvml_calls;
