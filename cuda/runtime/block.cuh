// Thread groups of several warps; see SerialGroup.
#pragma once

#include "runtime/warp.cuh"

namespace bochner::gpu {

struct WholeBlock {
  /// Of for_each, which then keeps several loads from device memory in flight.
  static constexpr int unroll_count = 4;

  __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  __device__ static int size() { return static_cast<int>(blockDim.x); }
  __device__ static int get_first_warp() { return 0; }
  __device__ static void sync() { __syncthreads(); }
};

/// One of several equal ranges of warps in a block, each with its own barrier.
struct PartOfBlock {
  static constexpr int unroll_count = 1;

  int part, warp_count;

  [[nodiscard]] __device__ int rank() const {
    return static_cast<int>(threadIdx.x) - part * size();
  }
  [[nodiscard]] __device__ int size() const { return warp_count * warp_size; }
  [[nodiscard]] __device__ int get_first_warp() const { return part * warp_count; }
  __device__ void sync() const {
    if (warp_count == 1) {
      __syncwarp();
    } else {
      asm volatile("bar.sync %0, %1;" ::"r"(part + 1), "r"(size()) : "memory");
    }
  }
};

template <class Threads>
struct MultiWarpGroup : Threads {
  static constexpr int max_thread_count = 512;

  template <class Body>
  __device__ __forceinline__ void for_each(int count, Body body) const {
    this->sync();
#pragma unroll Threads::unroll_count
    for (int i = this->rank(); i < count; i += this->size()) {
      body(i);
    }
    this->sync();
  }

  /// Iterates in row-major order over the whole rectangle, so that short rows leave no thread idle.
  template <class Body>
  __device__ __forceinline__ void for_each(int row_count, int count, Body body) const {
    this->sync();
    if (count > 0) {
      const int row_step = this->size() / count;
      const int column_step = this->size() % count;
      for (int row = this->rank() / count, i = this->rank() % count; row < row_count;) {
        body(row, i);
        const bool has_wrapped = i + column_step >= count;
        row += has_wrapped ? row_step + 1 : row_step;
        i += has_wrapped ? column_step - count : column_step;
      }
    }
    this->sync();
  }

  template <class Summand>
  [[nodiscard]] __device__ __forceinline__ double sum(int count, Summand term) const {
    double partial_sum = 0;
    for_each(count, [&](int i) { partial_sum += term(i); });
    return reduce_sum(partial_sum);
  }

  /// The sum of one value from each thread.
  [[nodiscard]] __device__ __forceinline__ double reduce_sum(double value) const {
    double total = 0;
    for_each_warp(warp_sum(value), [&](int /*warp*/, double part) { total += part; });
    return total;
  }

  template <class Candidate>
  [[nodiscard]] __device__ __forceinline__ double max(int count, Candidate term) const {
    const auto get_maximum = [](double a, double b) { return b > a ? b : a; };
    double largest = 0;
    for_each(count, [&](int i) { largest = get_maximum(largest, term(i)); });
    for_each_warp(warp_reduce(largest, get_maximum),
                  [&](int /*warp*/, double part) { largest = get_maximum(largest, part); });
    return largest;
  }

  /// Every thread calls visit(warp, value) with the last lane's value of each warp, in order.
  template <class Visit>
  __device__ __forceinline__ void for_each_warp(double value, Visit visit) const {
    double* warp_values = get_exchange_buffer() + this->get_first_warp();
    if (get_lane() == warp_size - 1) {
      warp_values[this->rank() / warp_size] = value;
    }
    this->sync();
    for (int w = 0; w < this->size() / warp_size; ++w) {
      visit(w, warp_values[w]);
    }
    this->sync();
  }

 private:
  __device__ __forceinline__ static double* get_exchange_buffer() {
    __shared__ double values[max_thread_count / warp_size];
    return values;
  }
};

using BlockGroup = MultiWarpGroup<WholeBlock>;

/// sums[i] = term(0) + ... + term(i) for i below `count`.
template <class Threads, class Summand>
__device__ __forceinline__ void compute_prefix_sums(const MultiWarpGroup<Threads>& group,
                                                    double* sums, int count, Summand term) {
  double carry = 0;
  group.sync();
  for (int first = 0; first < count; first += group.size()) {
    const int i = first + group.rank();
    const double warp_prefix =
        warp_scan(i < count ? term(i) : 0, [](double a, double b) { return a + b; });
    double offset = 0;
    group.for_each_warp(warp_prefix, [&](int warp, double part) {
      offset = warp == group.rank() / warp_size ? carry : offset;
      carry += part;
    });
    if (i < count) {
      sums[i] = offset + warp_prefix;
    }
  }
  group.sync();
}

}  // namespace bochner::gpu
