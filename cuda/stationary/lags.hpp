// The stationary part of a kernel at evenly spaced lags. Both launchers only queue work, and
// saturate the GPU with many short items as well as with a few long ones.
#pragma once

#include "device_solver.hpp"

namespace bochner::gpu {

/// One value for each lag of each item, in device memory. The lags are one grid step apart.
struct LagTable {
  /// Over all items.
  int max_lag_count;
  double* values;
  Index stride;
  double first_lag = 0;
  /// An item's lag count is its grid length plus this.
  int extra_lag_count = 0;

  [[nodiscard]] BOCHNER_HD double* get_row(int item) const { return values + item * stride; }
};

/// Fills the table with the sum of each item's components, without noise. Coefficients that are
/// not finite give NaN at lag 0.
void tabulate_kernel(cudaStream_t stream, const Items& items, const LagTable& table);

/// The scratch elements that compute_lag_gradient needs for each item.
Index count_lag_partial_sums(int max_lag_count, int max_component_count);

/// Writes the gradients of the components' variances, rates and frequencies. `sums` holds half
/// the sum of W over all pairs of points at each lag: one triangle, and half the diagonal.
void compute_lag_gradient(cudaStream_t stream, const Items& items, int max_component_count,
                          const LagTable& sums, ComponentSums* scratch);

}  // namespace bochner::gpu
