// The stationary kernel over evenly spaced lags.
#pragma once

#include "kernel/problem_view.hpp"

namespace bochner::cpu {

/// Tables are read and written up to the next multiple of this length.
inline constexpr int lag_block_size = 32;

/// table[i] = k(first + i * problem.grid.step), for i in [0, count).
void tabulate_lags(const ProblemView& problem, Coefficients coefficients, double first, int count,
                   double* table);

/// Writes the gradient for the noise and for every component. lag_sums[i] is the sum of diagonal i
/// of W on the grid. Modifies `lag_sums`.
void compute_lag_gradient(const ProblemView& problem, Coefficients coefficients, double* lag_sums,
                          MutableCoefficients gradient);

}  // namespace bochner::cpu
