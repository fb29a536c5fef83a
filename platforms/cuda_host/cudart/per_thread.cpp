#include "platforms/cuda_host/api/forward.h"

HEDDLE_PER_THREAD(cudaEventRecordWithFlags, ptsz, 3)
HEDDLE_PER_THREAD(cudaEventRecord, ptsz, 2)
HEDDLE_PER_THREAD(cudaFreeAsync, ptsz, 2)
HEDDLE_PER_THREAD(cudaGraphInstantiateWithParams, ptsz, 3)
HEDDLE_PER_THREAD(cudaGraphLaunch, ptsz, 2)
HEDDLE_PER_THREAD(cudaGraphUpload, ptsz, 2)
HEDDLE_PER_THREAD(cudaLaunchCooperativeKernel, ptsz, 6)
HEDDLE_PER_THREAD(cudaLaunchHostFunc, ptsz, 3)
HEDDLE_PER_THREAD(cudaLaunchKernelExC, ptsz, 3)
HEDDLE_PER_THREAD(cudaLaunchKernel, ptsz, 6)
HEDDLE_PER_THREAD(cudaMallocAsync, ptsz, 3)
HEDDLE_PER_THREAD(cudaMallocFromPoolAsync, ptsz, 4)
HEDDLE_PER_THREAD(cudaMemcpy2DArrayToArray, ptds, 9)
HEDDLE_PER_THREAD(cudaMemcpy2DAsync, ptsz, 8)
HEDDLE_PER_THREAD(cudaMemcpy2DFromArrayAsync, ptsz, 9)
HEDDLE_PER_THREAD(cudaMemcpy2DFromArray, ptds, 8)
HEDDLE_PER_THREAD(cudaMemcpy2DToArrayAsync, ptsz, 9)
HEDDLE_PER_THREAD(cudaMemcpy2DToArray, ptds, 8)
HEDDLE_PER_THREAD(cudaMemcpy2D, ptds, 7)
HEDDLE_PER_THREAD(cudaMemcpy3DAsync, ptsz, 2)
HEDDLE_PER_THREAD(cudaMemcpy3DPeerAsync, ptsz, 2)
HEDDLE_PER_THREAD(cudaMemcpy3DPeer, ptds, 1)
HEDDLE_PER_THREAD(cudaMemcpy3D, ptds, 1)
HEDDLE_PER_THREAD(cudaMemcpyArrayToArray, ptds, 8)
HEDDLE_PER_THREAD(cudaMemcpyAsync, ptsz, 5)
HEDDLE_PER_THREAD(cudaMemcpyFromArrayAsync, ptsz, 7)
HEDDLE_PER_THREAD(cudaMemcpyFromArray, ptds, 6)
HEDDLE_PER_THREAD(cudaMemcpyFromSymbolAsync, ptsz, 6)
HEDDLE_PER_THREAD(cudaMemcpyFromSymbol, ptds, 5)
HEDDLE_PER_THREAD(cudaMemcpyToArrayAsync, ptsz, 7)
HEDDLE_PER_THREAD(cudaMemcpyToArray, ptds, 6)
HEDDLE_PER_THREAD(cudaMemcpyToSymbolAsync, ptsz, 6)
HEDDLE_PER_THREAD(cudaMemcpyToSymbol, ptds, 5)
HEDDLE_PER_THREAD(cudaMemcpy, ptds, 4)
HEDDLE_PER_THREAD(cudaMemset2DAsync, ptsz, 6)
HEDDLE_PER_THREAD(cudaMemset2D, ptds, 5)
HEDDLE_PER_THREAD(cudaMemset3DAsync, ptsz, 4)
HEDDLE_PER_THREAD(cudaMemset3D, ptds, 3)
HEDDLE_PER_THREAD(cudaMemsetAsync, ptsz, 4)
HEDDLE_PER_THREAD(cudaMemset, ptds, 3)
HEDDLE_PER_THREAD(cudaStreamAddCallback, ptsz, 4)
HEDDLE_PER_THREAD(cudaStreamAttachMemAsync, ptsz, 4)
HEDDLE_PER_THREAD(cudaStreamBeginCaptureToGraph, ptsz, 6)
HEDDLE_PER_THREAD(cudaStreamBeginCapture, ptsz, 2)
HEDDLE_PER_THREAD(cudaStreamCopyAttributes, ptsz, 2)
HEDDLE_PER_THREAD(cudaStreamEndCapture, ptsz, 2)
HEDDLE_PER_THREAD(cudaStreamGetAttribute, ptsz, 3)
HEDDLE_PER_THREAD(cudaStreamGetDevice, ptsz, 2)
HEDDLE_PER_THREAD(cudaStreamGetFlags, ptsz, 2)
HEDDLE_PER_THREAD(cudaStreamGetId, ptsz, 2)
HEDDLE_PER_THREAD(cudaStreamGetPriority, ptsz, 2)
HEDDLE_PER_THREAD(cudaStreamIsCapturing, ptsz, 2)
HEDDLE_PER_THREAD(cudaStreamQuery, ptsz, 1)
HEDDLE_PER_THREAD(cudaStreamSetAttribute, ptsz, 3)
HEDDLE_PER_THREAD(cudaStreamSynchronize, ptsz, 1)
HEDDLE_PER_THREAD(cudaStreamWaitEvent, ptsz, 3)

static unsigned long long or_per_thread(unsigned long long flags) {
  if (flags != cudaEnableDefault) return flags;
  return cudaEnablePerThreadDefaultStream;
}

HEDDLE_DEFINE(cudaGetDriverEntryPoint_ptsz, cudaGetDriverEntryPoint, 4) {
  return cudaGetDriverEntryPoint(argument0, argument1, or_per_thread(argument2), argument3);
}

HEDDLE_DEFINE(cudaGetDriverEntryPointByVersion_ptsz, cudaGetDriverEntryPointByVersion, 5) {
  return cudaGetDriverEntryPointByVersion(argument0, argument1, argument2, or_per_thread(argument3),
                                          argument4);
}
