#include "spectral/chirp_fit.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "spectral/tuning.hpp"

namespace bochner {
namespace {

/// A triangular window of the data.
struct Window {
  /// The local signal is the real part of this times the carrier and the envelope.
  std::complex<double> amplitude = 0;
  double weight = 0;
  /// Weighted means over its points.
  double z = 0;
  LegendreArray phase_basis = {};
};

class ChirpFitter {
 public:
  ChirpFitter(const SearchSpace& space, std::span<const double> residuals,
              const LegendreArray& frequency, int degree)
      : space_(space),
        residuals_(residuals),
        weights_(space.compute_default_weights()),
        z_(space.problem.get_view().get_drift_table()),
        parameter_penalty_(std::log(space.problem.get_point_count())),
        phase_basis_(residuals.size()),
        envelope_(residuals.size(), 1),
        carriers_(residuals.size()),
        chirp_{frequency, {}, degree} {
    for (std::size_t i = 0; i < residuals.size(); ++i) {
      phase_basis_[i][0] = space.problem.x[i];
      for (int k = 0; k < frequency_drift_count; ++k) {
        phase_basis_[i][k + 1] = z_[(first_phase_row + k) * residuals.size() + i];
      }
      initial_chi_square_ += weights_[i] * residuals[i] * residuals[i];
    }
    std::fill(chirp_.frequency.begin() + degree + 1, chirp_.frequency.end(), 0);
    update_carriers();
  }

  ChirpFit run_stages(int interval_count) {
    const int min_intervals =
        std::min(tuning::min_amplitude_intervals,
                 space_.problem.get_point_count() / tuning::points_per_amplitude_interval);
    ChirpFit best{chirp_.frequency, {}, chirp_.degree};
    best.fitted_values.resize(residuals_.size());
    for (; interval_count >= 0; interval_count = interval_count == 0 ? -1 : interval_count / 2) {
      for (int step = 0; step < tuning::chirp_steps_per_stage; ++step) {
        update_frequency(interval_count);
      }
      fit_log_amplitude(std::max(interval_count, min_intervals));
      finalise_stage(interval_count);
      if (chirp_.gain > best.gain) {
        best = chirp_;
      }
    }
    return best;
  }

 private:
  /// Calls body(i, window, taper) for each point i and each window that contains it.
  template <class Body>
  void for_each_point(const Body& body) {
    const int interval_count = static_cast<int>(windows_.size()) - 1;
    for (std::size_t i = 0; i < residuals_.size(); ++i) {
      const double position = std::clamp((z_[i] + 1) / 2, 0.0, 1.0) * interval_count;
      const auto left = static_cast<int>(position);
      body(i, windows_[left], left + 1 - position);
      if (left < interval_count) {
        body(i, windows_[left + 1], position - left);
      }
    }
  }

  void update_carriers() {
    for (std::size_t i = 0; i < carriers_.size(); ++i) {
      carriers_[i] = std::polar(1.0, two_pi * dot(chirp_.frequency, phase_basis_[i]));
    }
  }

  void demodulate_windows(int interval_count) {
    windows_.assign(interval_count + 1, {});
    for_each_point([&](std::size_t i, Window& window, double taper) {
      const double factor = taper * weights_[i] * envelope_[i];
      const double weight = factor * envelope_[i];
      window.amplitude += 2 * factor * residuals_[i] * std::conj(carriers_[i]);
      window.weight += weight;
      window.z += weight * z_[i];
      for (int k = 0; k <= chirp_.degree; ++k) {
        window.phase_basis[k] += weight * phase_basis_[i][k];
      }
    });
    for (Window& window : windows_) {
      const double reciprocal = window.weight > 0 ? 1 / window.weight : 0;
      window.amplitude *= reciprocal;
      window.z *= reciprocal;
      for (double& value : window.phase_basis) {
        value *= reciprocal;
      }
    }
  }

  [[nodiscard]] std::complex<double> evaluate_signal(std::size_t i, const Window& window) const {
    return envelope_[i] * window.amplitude * carriers_[i];
  }

  /// One Gauss-Newton step, limited by the frequency resolution of the windows.
  void update_frequency(int interval_count) {
    demodulate_windows(interval_count);
    LegendreFit fit(chirp_.degree);
    for_each_point([&](std::size_t i, const Window& window, double taper) {
      const std::complex<double> signal = evaluate_signal(i, window);
      LegendreArray jacobian;
      for (std::size_t k = 0; k < jacobian.size(); ++k) {
        jacobian[k] = two_pi * signal.imag() * (window.phase_basis[k] - phase_basis_[i][k]);
      }
      fit.add(jacobian, residuals_[i] - signal.real(), taper * weights_[i]);
    });
    const LegendreArray step = fit.solve();
    double mean_square = 0;
    for (int k = 0; k <= chirp_.degree; ++k) {
      mean_square += step[k] * step[k] / (2 * k + 1);
    }
    const double max_step =
        tuning::max_step_cycles_per_interval * std::max(interval_count, 1) / space_.scales.span;
    const double scale = std::min(1.0, max_step / std::sqrt(mean_square));
    for (int k = 0; k <= chirp_.degree; ++k) {
      chirp_.frequency[k] += scale * step[k];
    }
    update_carriers();
  }

  /// Fits the windows' log amplitudes at the degree with the lowest penalised cost.
  void fit_log_amplitude(int interval_count) {
    std::ranges::fill(envelope_, 1);
    const double noise =
        update_fitted_values(interval_count) / static_cast<double>(residuals_.size());
    const auto for_each_window = [&](const auto& body) {
      for (const Window& window : windows_) {
        if (window.weight > 0) {
          const double square = std::norm(window.amplitude) + noise / window.weight;
          body(evaluate_legendre(window.z), std::log(square) / 2,
               square * window.weight / (2 * noise));
        }
      }
    };
    const auto is_bounded = [](double value) {
      return std::abs(value) < tuning::max_log_amplitude_coefficient;
    };
    double min_cost = HUGE_VAL;
    for (int degree = 0; degree <= std::min(amplitude_drift_count, interval_count / 2); ++degree) {
      LegendreFit fit(degree);
      for_each_window([&](const LegendreArray& basis, double target, double precision) {
        fit.add(basis, target, precision);
      });
      const LegendreArray solution = fit.solve();
      double cost = parameter_penalty_ * degree;
      for_each_window([&](const LegendreArray& basis, double target, double precision) {
        cost += precision * std::pow(target - dot(solution, basis), 2) / 2;
      });
      if (cost < min_cost && std::all_of(solution.begin() + 1, solution.end(), is_bounded)) {
        min_cost = cost;
        chirp_.log_amplitude = solution;
        amplitude_degree_ = degree;
      }
    }
    chirp_.log_amplitude[0] = 0;
    for (std::size_t i = 0; i < envelope_.size(); ++i) {
      envelope_[i] = std::exp(dot(chirp_.log_amplitude, evaluate_legendre(z_[i])));
    }
  }

  /// Returns the weighted sum of squared errors, which is always positive.
  double update_fitted_values(int interval_count) {
    demodulate_windows(interval_count);
    chirp_.fitted_values.assign(residuals_.size(), 0);
    for_each_point([&](std::size_t i, const Window& window, double taper) {
      chirp_.fitted_values[i] += taper * evaluate_signal(i, window).real();
    });
    double chi_square = 1e-12 * initial_chi_square_ + 1e-100;
    for (std::size_t i = 0; i < residuals_.size(); ++i) {
      chi_square += weights_[i] * std::pow(residuals_[i] - chirp_.fitted_values[i], 2);
    }
    return chi_square;
  }

  void finalise_stage(int interval_count) {
    const double chi_square = update_fitted_values(interval_count);
    chirp_.interval_count = interval_count;
    chirp_.gain =
        space_.problem.get_point_count() * std::log(initial_chi_square_ / chi_square) / 2 -
        parameter_penalty_ * (2 + interval_count + chirp_.degree + amplitude_degree_);
    double total_weight = 0;
    double power = 0;
    for (const Window& window : windows_) {
      total_weight += window.weight;
      power += window.weight * std::norm(window.amplitude);
    }
    chirp_.weight = power / total_weight / 2;
  }

  const SearchSpace& space_;
  std::span<const double> residuals_;
  std::vector<double> weights_;
  const double* z_;
  /// In nats.
  double parameter_penalty_;
  double initial_chi_square_ = 0;
  /// The phase at point i, in cycles, is dot(chirp_.frequency, phase_basis_[i]).
  std::vector<LegendreArray> phase_basis_;
  std::vector<double> envelope_;
  std::vector<std::complex<double>> carriers_;
  std::vector<Window> windows_;
  ChirpFit chirp_;
  int amplitude_degree_ = 0;
};

}  // namespace

ChirpFit fit_chirp(const SearchSpace& space, std::span<const double> residuals,
                   const LegendreArray& frequency, int degree, int interval_count) {
  return ChirpFitter(space, residuals, frequency, degree).run_stages(interval_count);
}

ChirpFit select_chirp_degree(const SearchSpace& space, std::span<const double> residuals,
                             ChirpFit chirp) {
  const auto try_degree_change = [&](int change) {
    const int degree = chirp.degree + change;
    if (degree < 0 || degree > frequency_drift_count) {
      return false;
    }
    ChirpFit trial =
        fit_chirp(space, residuals, chirp.frequency, degree, std::max(chirp.interval_count, 1));
    const bool is_better = trial.gain > chirp.gain;
    if (is_better) {
      chirp = std::move(trial);
    }
    return is_better;
  };
  // Every second coefficient of an odd or even curve is 0.
  while (try_degree_change(1) || try_degree_change(2)) {
  }
  while (try_degree_change(-1)) {
  }
  return chirp;
}

}  // namespace bochner
