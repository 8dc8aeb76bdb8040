#include "spectral/harmonic_scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numeric>
#include <ranges>

#include "spectral/peak_detection.hpp"
#include "spectral/tuning.hpp"

namespace bochner {
namespace {

constexpr int harmonic_count = tuning::scan_harmonic_count;
/// A constant, then the cosine and the sine of each harmonic.
constexpr int feature_count = 1 + 2 * harmonic_count;
constexpr std::size_t level_count = tuning::scan_noise_fractions.size();

/// One value for each noise level, padded so that loops over it vectorise.
using LevelValues = std::array<double, 4>;
static_assert(level_count <= LevelValues().size());

/// Sums over the points of w exp(i k phase), and of w r exp(i k phase), for each k from 0.
struct TrigonometricSums {
  std::array<LevelValues, 2 * harmonic_count + 1> cosine = {}, sine = {};
  std::array<LevelValues, harmonic_count + 1> residual_cosine = {}, residual_sine = {};
};

/// Bayesian linear regression of the residuals on the harmonics of one frequency.
class CycleLikelihood {
 public:
  CycleLikelihood(const Problem& problem, std::span<const double> residuals, double variance)
      : x_(problem.x), residuals_(residuals), variance_(variance), weights_(residuals.size()) {
    for (std::size_t level = 0; level < level_count; ++level) {
      for (std::size_t i = 0; i < residuals.size(); ++i) {
        const double noise = problem.error_variance[i] + get_noise_variance(level);
        weights_[i][level] = 1 / noise;
        noise_nll_[level] += (residuals[i] * residuals[i] / noise + std::log(noise)) / 2;
      }
    }
    prior_variances_[0] = tuning::scan_offset_variance * variance;
    for (int feature = 1; feature < feature_count; ++feature) {
      prior_variances_[feature] = tuning::scan_fundamental_variance * variance *
                                  std::pow(get_order(feature), tuning::scan_harmonic_exponent);
    }
  }

  /// Replaces `best` if the nll at `frequency` is lower at some noise level.
  void update_best(double frequency, CycleCandidate& best) const {
    const TrigonometricSums sums = compute_sums(frequency);
    for (std::size_t level = 0; level < level_count; ++level) {
      Factorisation factorisation = factorise(sums, level);
      if (factorisation.nll < best.nll) {
        best = {frequency, estimate_weights(factorisation), get_noise_variance(level),
                factorisation.nll};
      }
    }
  }

 private:
  /// Of the coefficients' posterior precision, L L', with `solution` = L^-1 X' W r.
  struct Factorisation {
    std::array<std::array<double, feature_count>, feature_count> lower;
    std::array<double, feature_count> solution;
    double nll;
  };

  static int get_order(int feature) { return (feature + 1) / 2; }
  static bool is_sine(int feature) { return feature > 0 && feature % 2 == 0; }

  [[nodiscard]] double get_noise_variance(std::size_t level) const {
    return tuning::scan_noise_fractions.at(level) * variance_;
  }

  [[nodiscard]] TrigonometricSums compute_sums(double frequency) const {
    const auto add_scaled = [](LevelValues& sums, const LevelValues& weights, double value) {
      for (std::size_t level = 0; level < sums.size(); ++level) {
        sums[level] += weights[level] * value;
      }
    };
    TrigonometricSums sums;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      const std::complex<double> turn = std::polar(1.0, two_pi * compute_phase(frequency, x_[i]));
      const LevelValues weights = weights_[i];
      double cosine = 1;
      double sine = 0;
      for (int k = 0; k <= 2 * harmonic_count; ++k) {
        add_scaled(sums.cosine[k], weights, cosine);
        add_scaled(sums.sine[k], weights, sine);
        if (k <= harmonic_count) {
          add_scaled(sums.residual_cosine[k], weights, residuals_[i] * cosine);
          add_scaled(sums.residual_sine[k], weights, residuals_[i] * sine);
        }
        const double next_sine = sine * turn.real() + cosine * turn.imag();
        cosine = cosine * turn.real() - sine * turn.imag();
        sine = next_sine;
      }
    }
    return sums;
  }

  /// The weighted product of features `row` >= `column`, by the product-to-sum identities.
  static double get_product(const TrigonometricSums& sums, std::size_t level, int row, int column) {
    const int difference = get_order(row) - get_order(column);
    const int total = get_order(row) + get_order(column);
    if (is_sine(row) == is_sine(column)) {
      return (sums.cosine[difference][level] +
              (is_sine(row) ? -1 : 1) * sums.cosine[total][level]) /
             2;
    }
    return (sums.sine[total][level] + (is_sine(row) ? 1 : -1) * sums.sine[difference][level]) / 2;
  }

  /// The nll omits the terms that depend on neither the frequency nor the noise.
  [[nodiscard]] Factorisation factorise(const TrigonometricSums& sums, std::size_t level) const {
    Factorisation result;
    auto& [lower, solution, nll] = result;
    nll = noise_nll_[level];
    double determinant = 1;
    for (int row = 0; row < feature_count; ++row) {
      const auto subtract_known = [&](double value, const auto& other, int count) {
        return value -
               std::inner_product(other.begin(), other.begin() + count, lower[row].begin(), 0.0);
      };
      for (int column = 0; column < row; ++column) {
        lower[row][column] =
            subtract_known(get_product(sums, level, row, column), lower[column], column) /
            lower[column][column];
      }
      const double pivot = subtract_known(
          get_product(sums, level, row, row) + 1 / prior_variances_[row], lower[row], row);
      lower[row][row] = std::sqrt(pivot);
      determinant *= pivot * prior_variances_[row];
      const auto& projections = is_sine(row) ? sums.residual_sine : sums.residual_cosine;
      solution[row] =
          subtract_known(projections[get_order(row)][level], solution, row) / lower[row][row];
      nll -= solution[row] * solution[row] / 2;
    }
    nll += std::log(determinant) / 2;
    return result;
  }

  static std::vector<double> estimate_weights(Factorisation& factorisation) {
    auto& [lower, coefficients, nll] = factorisation;
    std::vector<double> gains(harmonic_count);
    std::vector<double> weights(harmonic_count);
    for (int row = feature_count - 1; row > 0; --row) {
      gains[get_order(row) - 1] += coefficients[row] * coefficients[row] / 2;
      for (int below = row + 1; below < feature_count; ++below) {
        coefficients[row] -= lower[below][row] * coefficients[below];
      }
      coefficients[row] /= lower[row][row];
      weights[get_order(row) - 1] +=
          (std::pow(coefficients[row], 2) + std::pow(lower[row][row], -2)) / 2;
    }
    if (std::reduce(gains.begin() + 1, gains.end()) < tuning::scan_min_harmonic_gain) {
      weights.resize(1);
    }
    return weights;
  }

  std::span<const double> x_, residuals_;
  double variance_;
  std::vector<LevelValues> weights_;
  LevelValues noise_nll_ = {};
  std::array<double, feature_count> prior_variances_ = {};
};

}  // namespace

std::vector<CycleCandidate> scan_cycles(const SearchSpace& space,
                                        std::span<const double> residuals) {
  const double variance = space.clamp_noise(
      std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0) /
      static_cast<double>(residuals.size()));
  std::vector<double> weighted = space.compute_weights(tuning::scan_periodogram_noise * variance);
  std::ranges::transform(weighted, residuals, weighted.begin(), std::multiplies());
  const CycleLikelihood likelihood(space.problem, residuals, variance);
  const double step = tuning::scan_step_cycles / space.scales.span;
  std::vector<CycleCandidate> candidates;
  for (const double peak : find_fundamental_frequencies(space, weighted)) {
    CycleCandidate& best = candidates.emplace_back(peak, std::vector<double>(), 0, HUGE_VAL);
    for (int offset = -tuning::scan_step_count; offset <= tuning::scan_step_count; ++offset) {
      likelihood.update_best(peak + offset * step, best);
    }
  }
  std::erase_if(candidates,
                [](const CycleCandidate& candidate) { return candidate.weights.empty(); });
  std::ranges::stable_sort(candidates, {}, &CycleCandidate::nll);
  return candidates;
}

}  // namespace bochner
