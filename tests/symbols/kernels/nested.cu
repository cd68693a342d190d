// Several kernels, templates, nested inlining, a call and a loop: what a line table must get right.
#include "helpers.cuh"

template <class Number>
__device__ __forceinline__ Number Distance(const Number* points, int i) {
  const Number near = Norm(points[i], points[i + 1]);
  const Number far = Norm(points[i + 2], near);
  return near * far;
}

template <class Number>
__global__ void Distances(const Number* points, Number* out, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    out[i] = Distance(points, i);
    out[i + count] = Distance(points, 2 * i) + Square(points[0]);
  }
}
template __global__ void Distances(const float*, float*, int);
template __global__ void Distances(const double*, double*, int);

__device__ __noinline__ float Called(float x, float y) { return Norm(x, y) / y; }

extern "C" __global__ void Caller(const float* in, float* total) {
  __shared__ float tile[64];
  tile[threadIdx.x] = Called(in[threadIdx.x], in[0]);
  __syncthreads();
  if (threadIdx.x < 7) atomicAdd(total, tile[63 - threadIdx.x]);
}

extern "C" __global__ void Chase(const int* next, int* out, int rounds) {
  int at = threadIdx.x;
#pragma unroll 1
  for (int k = 0; k < rounds; ++k) at = next[at];
  *out = at;
}
