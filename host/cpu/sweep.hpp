#pragma once

#include "cpu/panel_matrix.hpp"

namespace bochner::cpu {

/// The number of doubles of `scratch` that apply_sweep needs for a triangle of `panel_count`
/// panels.
Index get_sweep_scratch_size(int panel_count);

/// Applies the sweep operator to the first `pivot_panel_count` panels of a symmetric matrix:
///
///   [ K     ]      [ -K^-1                  ]
///   [ B   0 ]  ->  [ B K^-1    -B K^-1 B'   ]
///
/// This merges the Cholesky factorisation, the triangular inversion and their product into one
/// pass, with the same N^3 flops and the same accuracy. Returns log |K|, or NaN if K is not
/// positive definite. The result does not depend on `thread_count`.
double apply_sweep(PanelMatrix triangle, int panel_count, int pivot_panel_count,
                   const double* min_pivots, double* scratch, int thread_count);

}  // namespace bochner::cpu
