#include "solver/toeplitz/target_runs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bochner::toeplitz {

TargetRuns group_targets(const ProblemView& problem, const Plan& plan, const Targets& targets) {
  const double grid_step = problem.grid.step;
  const int max_step_count = plan.get_full_size() - plan.length;
  const auto get_x = [&](int target) { return targets.x[target]; };
  std::vector<double> offsets(targets.x.size());
  std::ranges::transform(targets.x, offsets.begin(),
                         [&](double x) { return std::remainder(x, grid_step); });
  std::vector<int> order(targets.x.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](int target) { return offsets[target]; });

  TargetRuns result;
  result.targets.reserve(order.size());
  for (auto first = order.begin(); first != order.end();) {
    const double max_offset = offsets[*first] + targets.rounding;
    const auto end =
        std::find_if(first, order.end(), [&](int target) { return offsets[target] > max_offset; });
    std::ranges::sort(first, end, {}, get_x);
    double first_x = 0;
    for (auto target = first; target != end; ++target) {
      if (target == first || (get_x(*target) - first_x) / grid_step > max_step_count - 1) {
        first_x = get_x(*target);
        result.runs.push_back({first_x - problem.x[0] - plan.length * grid_step, 0,
                               static_cast<int>(result.targets.size()), 0});
      }
      const auto step = static_cast<int>(std::rint((get_x(*target) - first_x) / grid_step));
      result.targets.push_back({*target, step});
      result.runs.back().step_count = step + 1;
      ++result.runs.back().target_count;
    }
    first = end;
  }
  return result;
}

}  // namespace bochner::toeplitz
