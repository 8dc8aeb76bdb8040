// From a factorisation to the likelihood, for both ways of factorising.
#pragma once

#include "dense/chunk.hpp"
#include "runtime/warp.cuh"

namespace bochner::gpu {

/// Entry i of one of the right-hand sides; 0 in the padding.
__device__ inline double get_carried_value(const ProblemView& problem, int vector, int i) {
  const int k = vector - first_basis_vector;
  if (i >= problem.point_count || k >= problem.basis_size) {
    return 0;
  }
  if (vector == ones_vector) {
    return 1;
  }
  return vector == y_vector ? problem.y[i] : problem.basis[Index{k} * problem.point_count + i];
}

/// A warp writes an item's outcome and the gradients of its mean and basis weights, and returns the
/// mean. pivot(i) is the square of the Cholesky factor's diagonal, and product(a, b) that of the
/// right-hand sides a >= b under K^-1.
template <class Pivot, class Product>
__device__ double finalise_likelihood(const Chunk& chunk, int item, Pivot pivot, Product product) {
  const ProblemView& problem = chunk.problem(item);
  const MutableCoefficients gradient = chunk.gradient(item);
  const WarpGroup group;
  const double log_determinant = group.sum(problem.point_count, [&](int i) {
    const double value = pivot(i);
    return value > min_relative_pivot * chunk.diagonal(item)[i] ? log(value) : NAN;
  });
  const MeanProducts products{product(ones_vector, ones_vector), product(y_vector, ones_vector),
                              product(y_vector, y_vector)};
  const double mean =
      products.choose_mean(chunk.problem(item), chunk.batch.mean, chunk.coefficients(item).mean());
  run_once(group, [&] {
    chunk.batch.outcome[item] = make_outcome(problem.point_count, log_determinant, products, mean);
    gradient.mean() = products.get_mean_derivative(mean);
  });
  for (int k = 0; k < problem.basis_size; ++k) {
    const int vector = first_basis_vector + k;
    const double along_alpha = product(vector, y_vector) - mean * product(vector, ones_vector);
    const double square = product(vector, vector);
    run_once(group, [&] { gradient.weight(k) = (square - along_alpha * along_alpha) / 2; });
  }
  return mean;
}

}  // namespace bochner::gpu
