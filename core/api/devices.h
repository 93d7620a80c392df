/* The back ends that a context can open. */
#ifndef KERF_API_DEVICES_H
#define KERF_API_DEVICES_H

#include "base/context.h"

/* A device_opener. The CPU opens first, and sets the count of threads. */
kerf_status devices_open(kerf_services *services, int number, kerf_device **device, kerf_error *error);

#endif
