#include "solver/streaming/merged.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace bochner::streaming {

MergedProblem::MergedProblem(const ProblemView& problem, const Targets& targets)
    : envelopes(problem.envelopes, problem.envelopes + problem.component_count),
      target_indices(targets.x.size()),
      basis_size(problem.basis_size) {
  const int point_count = problem.point_count;
  const auto target_count = static_cast<int>(targets.x.size());
  // Target j has index point_count + j.
  std::vector<int> order(point_count + target_count);
  std::ranges::iota(order, 0);
  const auto get_x = [&](int i) {
    return i < point_count ? problem.x[i] : targets.x[i - point_count];
  };
  std::ranges::stable_sort(order.begin() + point_count, order.end(), {}, get_x);
  std::ranges::inplace_merge(order, order.begin() + point_count, {}, get_x);

  const auto get_basis = [&](Index k, int i) {
    return i < point_count ? problem.basis[k * point_count + i]
                           : targets.basis[k * target_count + i - point_count];
  };
  const auto are_coincident = [&](int i, int j) {
    return get_x(i) == get_x(j) &&
           std::ranges::all_of(std::views::iota(0, problem.basis_size),
                               [&](int k) { return get_basis(k, i) == get_basis(k, j); });
  };

  std::vector<int> merged_indices;
  for (const int i : order) {
    if (i < point_count || merged_indices.empty() || !are_coincident(i, merged_indices.back())) {
      merged_indices.push_back(i);
      x.push_back(get_x(i));
      y.push_back(i < point_count ? problem.y[i] : 0);
      error_variance.push_back(i < point_count ? problem.error_variance[i] : HUGE_VAL);
    }
    if (i >= point_count) {
      target_indices[i - point_count] = static_cast<int>(merged_indices.size()) - 1;
    }
  }
  basis.reserve(merged_indices.size() * problem.basis_size);
  for (int k = 0; k < problem.basis_size; ++k) {
    for (const int i : merged_indices) {
      basis.push_back(get_basis(k, i));
    }
  }
  first_target = std::ranges::min(target_indices);
}

Posterior MergedProblem::get_target_posterior(std::span<const double> moments) const {
  Posterior posterior;
  for (const int index : target_indices) {
    posterior.mean.push_back(moments[index]);
    posterior.variance.push_back(moments[x.size() + index]);
  }
  return posterior;
}

}  // namespace bochner::streaming
