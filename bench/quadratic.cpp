// The public interface always takes the faster Toeplitz recursion, so this reaches below it.
#include <climits>

#include "bochner/error.hpp"
#include "cpu/evaluator.hpp"
#include "tasks.hpp"

namespace bochner::bench {

Reply time_quadratic(const Request& request, int /*batch*/) {
  Problem problem({request.x, request.y}, Kernel({{"sm", request.components}}));
  const ProblemView view = problem.get_view();
  problem.solver = Solver::toeplitz;
  const ProblemHandle handle = std::make_shared<Problem>(problem);
  const auto backend =
      cpu::make_backend({.threads = request.threads}, {.max_schur_leaf_size = INT_MAX});

  std::vector<double> parameters(view.parameter_count);
  if (!problem.standardise(request.sets.at(0), parameters)) {
    throw InputError(std::string(describe(Status::invalid_parameters)));
  }
  std::vector<double> coefficients(view.get_coefficient_count());
  expand_coefficients(SerialGroup{}, view, parameters.data(), coefficients.data());

  const int only_problem = 0;
  Outcome outcome{};
  std::vector<double> coefficient_gradient(coefficients.size());
  const double seconds = median_seconds(request, [&] {
    backend->evaluate({&handle, 1},
                      {1, view.get_coefficient_count(), MeanMode::fixed, &only_problem,
                       coefficients.data(), &outcome, coefficient_gradient.data()});
  });
  if (outcome.status != Status::ok) {
    throw Error(std::string(describe(outcome.status)));
  }

  std::vector<double> gradient(parameters.size());
  propagate_gradient(SerialGroup{}, view, parameters.data(), coefficient_gradient.data(),
                     gradient.data());
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    gradient[i] /= get_unit_factor(problem.units, problem.roles[i]);
  }
  return {{"seconds", seconds}, {"nll", problem.to_user_nll(outcome.nll)}, {"gradient", gradient}};
}

}  // namespace bochner::bench
