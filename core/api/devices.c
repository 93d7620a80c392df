#include "api/devices.h"

kerf_status devices_open(kerf_services *services, int number, kerf_device **device, kerf_error *error) {
  if (number != DEVICE_CPU) return cuda_open(services, number - DEVICE_CUDA, device, error);
  services->threads = cpu_default_threads();
  return cpu_open(services, device, error);
}
