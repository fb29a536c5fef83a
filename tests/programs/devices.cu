// It needs two devices that can reach each other.
#include "cases.h"
#include "digits.h"

__device__ int own = 7;

__global__ void add_to_own(int amount) { own += amount; }

// Device 0 is current afterwards.
static int* upload_to_second(const std::vector<int>& values) {
  OK(cudaSetDevice(1));
  OK(cudaDeviceReset());
  int* array = upload(values);
  OK(cudaSetDevice(0));
  return array;
}

CASE(each_device_has_its_own_variables_and_streams) {
  const cudaStream_t first = new_stream();
  add_to_own<<<1, 1>>>(1);
  OK(cudaSetDevice(1));
  add_to_own<<<1, 1, 0, first>>>(100);
  FAILS(cudaErrorInvalidResourceHandle, cudaGetLastError());
  add_to_own<<<1, 1>>>(10);
  int values[2];
  for (const int device : {1, 0}) {
    OK(cudaSetDevice(device));
    OK(cudaMemcpyFromSymbol(&values[device], own, sizeof own));
  }
  EXPECT(values[0] == 8 && values[1] == 17);
}

CASE(copies_cross_with_and_without_peer_access) {
  const int n = 3000;
  int* far = upload_to_second(counting(n));
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, far));
  EXPECT(attributes.device == 1 && attributes.type == cudaMemoryTypeDevice);
  for (const bool is_direct : {false, true}) {
    if (is_direct) OK(cudaDeviceEnablePeerAccess(1, 0));
    int* near = device_array<int>(2 * n);
    OK(cudaMemcpyPeer(near, 0, far, 1, n * sizeof(int)));
    OK(cudaMemcpyAsync(near + n, far, n * sizeof(int), cudaMemcpyDefault));
    EXPECT(download(near, n) == counting(n) && download(near + n, n) == counting(n));
  }
  FAILS(cudaErrorInvalidDevice, cudaMemcpyPeer(far, 9, far, 1, 4));
}

CASE(a_blocking_copy_waits_for_the_other_device) {
  int* far = upload_to_second({4});
  OK(cudaSetDevice(1));
  slowly_append<<<1, 1>>>(far, 2);
  OK(cudaSetDevice(0));
  EXPECT(value_at(far) == 42);
}

CASE(a_kernel_reaches_a_peer_only_once_that_is_enabled) {
  int* far = upload_to_second({4});
  int can_access = 0;
  OK(cudaDeviceCanAccessPeer(&can_access, 0, 1));
  EXPECT(can_access);
  FAILS(cudaErrorPeerAccessNotEnabled, cudaDeviceDisablePeerAccess(1));
  OK(cudaDeviceEnablePeerAccess(1, 0));
  FAILS(cudaErrorPeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(1, 0));
  append<<<1, 1>>>(far, 2);
  OK(cudaDeviceDisablePeerAccess(1));
  append<<<1, 1>>>(far, 3);
  FAILS(cudaErrorIllegalAddress, cudaDeviceSynchronize());
  FAILS(cudaErrorIllegalAddress, cudaMemset(far, 0, 4));
  OK(cudaSetDevice(1));
  EXPECT(value_at(far) == 42);
  OK(cudaSetDevice(0));
}

CASE(an_event_orders_two_devices_on_managed_memory) {
  int* number = nullptr;
  OK(cudaMallocManaged(&number, sizeof *number));
  *number = 0;
  const cudaEvent_t event = new_event();
  slowly_append<<<1, 1>>>(number, 1);
  OK(cudaEventRecord(event));
  OK(cudaSetDevice(1));
  OK(cudaStreamWaitEvent(nullptr, event));
  append<<<1, 1>>>(number, 2);
  OK(cudaDeviceSynchronize());
  EXPECT(*number == 12);
  OK(cudaSetDevice(0));
}
