// A member's kernel by component, in the user's units.
#pragma once

#include <functional>
#include <vector>

#include "bochner/series.hpp"
#include "kernel/coefficients.hpp"
#include "kernel/gsm_curves.hpp"

namespace bochner {

/// An envelope times a cosine. For a gsm component the scalar members are means over the data.
struct KernelComponent {
  Envelope envelope;
  double variance, rate, frequency;
  Profile profile;
  /// The frequency of the first harmonic, for a component of a harmonics term; else `frequency`.
  double fundamental = 0;
  /// Set only for a gsm component: its parameters at any x, and at each point of its Covariance.
  std::function<LocalParameters(double)> get_local = {};
  std::vector<LocalParameters> local_parameters = {};

  [[nodiscard]] bool is_stationary() const { return !get_local; }
  [[nodiscard]] double evaluate_stationary(double lag) const;
  [[nodiscard]] double evaluate_gsm(const LocalParameters& a, const LocalParameters& b,
                                    double lag) const;
};

/// The prior covariance, without noise, of a list of points.
class Covariance {
 public:
  struct BasisFunction {
    double weight;
    bool is_regressor;
    std::vector<double> values;
  };

  /// The points are those of `series`, followed by `at`. `parameters` must outlive the components.
  Covariance(const Series& series, const Parameters& parameters, Inputs at);

  [[nodiscard]] const std::vector<BasisFunction>& get_basis() const { return basis_; }
  [[nodiscard]] const std::vector<KernelComponent>& get_components() const { return components_; }

  [[nodiscard]] double evaluate_component(const KernelComponent& component, std::size_t i,
                                          std::size_t j) const;
  [[nodiscard]] double evaluate_entry(std::size_t i, std::size_t j) const;

  /// Caches the stationary covariance between the last point and each other point. If x is evenly
  /// spaced, evaluate_entry then finds nearly every pair with i >= j in the cache.
  void tabulate_lags();

 private:
  struct LagEntry {
    double lag, stationary_covariance;
  };

  void add_gsm_component(const Parameters& parameters, const PeriodicComponent& indices);

  std::vector<double> x_;
  std::vector<KernelComponent> components_;
  std::vector<BasisFunction> basis_;
  std::vector<LagEntry> lags_;
};

/// The points are the first of `series` and then `at`, so the cost is independent of its length.
Covariance make_target_covariance(const Series& series, const Parameters& parameters, Inputs at);

/// The learned noise variance plus the squared error of observation `row`.
inline double get_noise_variance(const Series& series, const Parameters& parameters,
                                 std::size_t row) {
  return parameters.noise_variance() +
         (series.yerr.empty() ? 0 : series.yerr[row] * series.yerr[row]);
}

}  // namespace bochner
