#include "solver/solver_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "core/fft.hpp"

namespace bochner {
namespace {

// Fitted to timings on one AVX-512 core.
constexpr double seconds_per_dense_flop = 1e-11;
constexpr double seconds_per_kernel_value = 6e-10;  // One component at one lag, with its gradient.
constexpr double seconds_per_gsm_value = 1.2e-9;
constexpr double seconds_per_fft_element = 1e-10;  // Times log2 of the length.
constexpr double seconds_per_mixing_flop = 3e-11;
constexpr double seconds_per_streamed_point = 1.5e-7;
constexpr double seconds_per_streamed_component = 1e-7;  // Per point, as is the next.
constexpr double seconds_per_state_entry = 9e-11;

/// The state size depends on the coefficients. Assuming components far above the noise selects the
/// dense solver, whose time is predictable, in the borderline cases.
constexpr double state_size_per_strong_gaussian = 22;
constexpr double state_size_per_gaussian_in_search = 9;
constexpr double state_size_per_matern = 3;
constexpr double min_state_size = 8;

double estimate_dense_seconds(const ProblemView& problem) {
  const double n = problem.point_count + 8.0;
  const double pair_count = n * n / 2;
  const double direct = pair_count * problem.component_count;
  const double tabulated = 2 * pair_count + 1.0 * problem.grid.length * problem.component_count;
  return n * n * (n + 64) * seconds_per_dense_flop +
         pair_count * problem.gsm_component_count * seconds_per_gsm_value +
         (problem.grid.length == 0 ? direct : std::min(direct, tabulated)) *
             seconds_per_kernel_value;
}

double estimate_toeplitz_seconds(const ProblemView& problem) {
  const double length = problem.grid.length + 32.0;
  const double gap_count = problem.grid.length - problem.point_count;
  const double column_count = gap_count + problem.basis_size + 2;
  const double level_count = std::log2(length);
  const double fft_count = 10 * std::max(level_count - 5, 1.0) + 8 + 5 * (column_count - gap_count);
  // The FFTs of the gaps can dominate, so their padding is included.
  return (fft_count * length + 5 * gap_count * (choose_fft_size(problem.grid.length) + 32)) *
             level_count * seconds_per_fft_element +
         length * problem.component_count * seconds_per_kernel_value +
         column_count * column_count * (length + 4 * column_count) * seconds_per_mixing_flop;
}

double estimate_state_size(const ProblemView& problem, double size_per_gaussian) {
  double size = min_state_size + problem.basis_size;
  for (int c = 0; c < problem.component_count; ++c) {
    size += problem.envelopes[c] == Envelope::gaussian ? size_per_gaussian : state_size_per_matern;
  }
  return size;
}

double estimate_max_streaming_seconds(const ProblemView& problem) {
  return estimate_streaming_seconds(problem,
                                    estimate_state_size(problem, state_size_per_strong_gaussian));
}

const char* check_dense_support(const ProblemView& /*problem*/) { return nullptr; }

const char* check_streaming_support(const ProblemView& problem) {
  return problem.gsm_component_count != 0 ? "gsm is not stationary, and needs the dense one"
                                          : nullptr;
}

const char* check_toeplitz_support(const ProblemView& problem) {
  if (const char* reason = check_streaming_support(problem)) {
    return reason;
  }
  if (problem.grid.length == 0) {
    return "x is not evenly spaced, or has repeats";
  }
  const bool has_error_bars =
      std::any_of(problem.error_variance, problem.error_variance + problem.point_count,
                  [](double variance) { return variance != 0; });
  return has_error_bars ? "the points have error bars" : nullptr;
}

constexpr std::array solver_table = {
    SolverInfo{Solver::dense, "dense", check_dense_support, estimate_dense_seconds},
    SolverInfo{Solver::toeplitz, "toeplitz", check_toeplitz_support, estimate_toeplitz_seconds},
    SolverInfo{Solver::streaming, "streaming", check_streaming_support,
               estimate_max_streaming_seconds}};

}  // namespace

std::string_view to_string(Solver solver) {
  return solver == Solver::automatic ? "auto" : get_solver_info(solver).name;
}

std::string_view to_string(Status status) {
  constexpr std::array names = {"ok", "invalid_parameters", "not_positive_definite", "inaccurate"};
  return names.at(static_cast<std::size_t>(status));
}

std::string_view describe(Status status) {
  constexpr std::array phrases = {
      "the evaluation succeeded",
      "a parameter is missing, not finite or negative, a lengthscale is 0, or the drift of an "
      "amplitude or a bandwidth lies beyond 10",
      "the covariance matrix is singular, or not positive definite",
      "this solver loses accuracy at so little noise; the dense solver may not"};
  return phrases.at(static_cast<std::size_t>(status));
}

std::span<const SolverInfo> get_solver_table() { return solver_table; }

const SolverInfo& get_solver_info(Solver solver) {
  const auto* info = std::ranges::find(solver_table, solver, &SolverInfo::solver);
  if (info == solver_table.end()) {
    throw std::invalid_argument("the solver table has no entry for this solver");
  }
  return *info;
}

double estimate_core_seconds(const ProblemView& problem, Solver solver) {
  return get_solver_info(solver).estimate_core_seconds(problem);
}

double estimate_streaming_seconds(const ProblemView& problem, double state_size) {
  return (problem.point_count + 32.0) *
         (seconds_per_streamed_point + problem.component_count * seconds_per_streamed_component +
          state_size * state_size * seconds_per_state_entry);
}

double estimate_streaming_seconds_in_search(const ProblemView& problem) {
  return estimate_streaming_seconds(
      problem, estimate_state_size(problem, state_size_per_gaussian_in_search));
}

}  // namespace bochner
