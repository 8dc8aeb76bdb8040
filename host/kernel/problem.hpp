// A kernel bound to rows of a standardised series: the input of the solvers and the optimiser.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "bochner/compute.hpp"
#include "bochner/kernel.hpp"
#include "bochner/series.hpp"
#include "data/standardised_series.hpp"
#include "kernel/problem_view.hpp"

namespace bochner {

/// The value in the user's units of a standardised parameter of 1, without the mean's centre.
double get_unit_factor(const Units& units, Role role);

/// The inputs of a prediction, in a problem's units and in any order.
struct Targets {
  std::vector<double> x;
  std::vector<double> basis;  ///< As ProblemView::basis, in rows of x.size() values.
  /// The maximum distance from a grid point that rounding of the user's x can explain.
  double rounding = 0;
};

struct Problem {
  /// Throws InputError.
  Problem(const Series& data, Kernel structure);
  /// On the first `inputs.size()` rows of `source`, which are not copied. `inputs` holds their x
  /// and regressors in the user's units.
  Problem(std::shared_ptr<const StandardisedSeries> source, Inputs inputs, Kernel structure);

  std::shared_ptr<const StandardisedSeries> series;
  /// The members of `series`. Each span is a prefix of the array of the same name.
  Units units;
  std::span<const double> x, y, error_variance;
  bool has_error_bars;
  double grid_step;
  std::span<const int> grid_index, grid_point, grid_gaps;

  Kernel kernel;
  std::vector<TermSlot> terms;
  std::vector<Role> roles;  ///< One per parameter.
  std::vector<Envelope> envelopes;
  int basis_size = 0;
  std::vector<double> basis;
  int gsm_component_count = 0;

  /// One per parameter if the problem is optimised. The default is an unbounded mean.
  std::vector<Coordinate> coordinates = {{-HUGE_VAL, HUGE_VAL, 1}};

  /// Set by Backend::select_solver.
  Solver solver = Solver::dense;
  /// Whether the CPU may use the dense solver for the items on which it is faster than `solver`.
  bool allows_dense_items = false;

  [[nodiscard]] int get_point_count() const { return static_cast<int>(x.size()); }

  /// `get_pointer` maps a contiguous array to a pointer to its elements, on the host or a device.
  template <class GetPointer>
  [[nodiscard]] ProblemView get_view(GetPointer get_pointer) const {
    return {get_point_count(),
            get_pointer(x),
            get_pointer(y),
            get_pointer(error_variance),
            {static_cast<int>(grid_point.size()), grid_step, get_pointer(grid_index),
             get_pointer(grid_point), get_pointer(grid_gaps)},
            static_cast<int>(envelopes.size()),
            get_pointer(std::span(envelopes)),
            basis_size,
            get_pointer(std::span(basis)),
            gsm_component_count,
            static_cast<int>(terms.size()),
            get_pointer(std::span(terms)),
            static_cast<int>(roles.size()),
            get_pointer(std::span(coordinates))};
  }
  [[nodiscard]] ProblemView get_view() const {
    return get_view([](auto values) { return values.data(); });
  }

  /// From inputs in the user's units. Throws InputError if an x is not finite.
  [[nodiscard]] Targets make_targets(Inputs inputs) const;
  /// The training points as targets.
  [[nodiscard]] Targets make_training_targets() const;

  /// Converts one parameter set. Returns false if a value is outside its valid range.
  [[nodiscard]] bool standardise(std::span<const double> user,
                                 std::span<double> standardised) const;
  [[nodiscard]] std::vector<double> to_coefficients(std::span<const double> standardised) const;
  [[nodiscard]] std::vector<double> to_user_parameters(std::span<const double> standardised) const;
  [[nodiscard]] double to_user_nll(double standardised) const;
};

}  // namespace bochner
