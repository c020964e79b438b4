#include "transfer/copy/location.h"

#include "device/cpu/cpu.h"
#include "thread/topology.h"
#include "transfer/copy/copy.h"

status location_attach(location self) {
    device *gpu = self.queue->device;
    return gpu->ops->attach(gpu);
}

const char *location_name(location self) {
    return self.kind == LOCATION_DEVICE ? self.queue->device->id : COPY_HOST;
}

status location_check_room(location self, double bytes) {
    if (self.kind != LOCATION_DEVICE)
        return device_check_room(cpu_device(), bytes);
    status outcome = location_attach(self);
    return outcome == STATUS_OK ? device_check_room(self.queue->device, bytes) : outcome;
}

status location_allocate(location self, size_t bytes, void **memory) {
    device *gpu = self.queue->device, *cpu = cpu_device();
    status outcome = location_attach(self);
    if (outcome != STATUS_OK)
        return outcome;
    if (self.kind == LOCATION_DEVICE)
        return gpu->ops->allocate(gpu, bytes, memory);
    if (self.kind == LOCATION_PINNED)
        return gpu->ops->allocate_host(gpu, bytes, memory);
    outcome = cpu->ops->allocate(cpu, bytes, memory);
    /* If the binding is refused, the pages are placed near the thread that fills them, and that
     * thread runs near the GPU. */
    if (outcome == STATUS_OK)
        topology_bind_memory(*memory, bytes, topology_pci_node(gpu->pci));
    return outcome;
}

status location_release(location self, void *memory) {
    if (!memory)
        return STATUS_OK;
    device *gpu = self.queue->device, *cpu = cpu_device();
    if (self.kind == LOCATION_PAGEABLE)
        return cpu->ops->release(cpu, memory);
    /* The thread is probably attached already, so the memory is released even if attaching
     * fails. */
    status_keeper first = {0};
    status_keep(&first, location_attach(self));
    status_keep(&first, self.kind == LOCATION_DEVICE ? gpu->ops->release(gpu, memory)
                                                     : gpu->ops->release_host(gpu, memory));
    return status_kept(&first);
}

status location_fill(location self, pattern data, void *memory, size_t bytes) {
    if (self.kind != LOCATION_DEVICE) {
        pattern_fill(data, 0, memory, bytes);
        return STATUS_OK;
    }
    status outcome = location_attach(self);
    return outcome == STATUS_OK ? pattern_fill_device(self.queue, data, 0, memory, bytes) : outcome;
}

status location_check(location self, pattern data, const void *memory, size_t bytes) {
    if (self.kind != LOCATION_DEVICE)
        return pattern_check(data, 0, memory, bytes);
    status outcome = location_attach(self);
    return outcome == STATUS_OK ? pattern_check_device(self.queue, data, 0, memory, bytes)
                                : outcome;
}
