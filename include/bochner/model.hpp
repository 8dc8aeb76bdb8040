#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bochner/api.h"
#include "bochner/axis.hpp"
#include "bochner/compute.hpp"
#include "bochner/ensemble.hpp"
#include "bochner/group.hpp"
#include "bochner/kernel.hpp"
#include "bochner/series.hpp"

namespace BOCHNER_API bochner {

struct PredictOptions {
  /// The probability between a band's lower and upper ends.
  double level = 0.95;
  ComputeOptions compute = {};

  /// Throws InputError unless the level lies strictly between 0 and 1.
  void check() const;
};

/// The distribution of a new observation at each x, noise included.
struct Forecast {
  std::vector<double> mean, median, sd, lower, upper;
};

struct SampleOptions {
  /// Limits on the targets, with the data's points if a target lies before the last of those; and
  /// on the values of all the paths.
  static constexpr std::size_t max_points = 6000;
  static constexpr std::size_t max_values = 50'000'000;

  std::size_t paths = 1;
  /// Path i depends on (seed, i) alone.
  std::uint64_t seed = 0;
  ComputeOptions compute = {};
};

/// Joint draws of new observations, noise included: paths[p][i] is path p at the i-th x.
using Paths = std::vector<std::vector<double>>;

/// Parts that add up to the forecast's mean at each x, in units of y.
struct Decomposition {
  struct Cycle {
    double period;
    std::vector<double> values;
  };

  /// The mean, the polynomials, and what is smooth over a tenth of the data but has no period.
  std::vector<double> trend;
  /// One for each component that has a period, heaviest first.
  std::vector<Cycle> cycles;
  std::vector<double> rest;
  /// What the regressors add by differing from their means; empty without regressors.
  std::vector<double> regressors = {};
};

/// How well held-out observations were predicted. Their own errors widen their bands.
struct Scores {
  std::size_t points;
  /// The squared errors are those of the mean, and the absolute errors those of the median.
  double mse, rmse, mae;
  /// The fraction of points inside their band.
  double coverage;
  /// The mean negative log predictive density, in nats per point.
  double nlpd;
  /// The mean continuous ranked probability score, in units of y.
  double crps;
};

/// The frequencies that a gsm component takes over the data.
struct Sweep {
  double lowest, highest;
};

/// One Gaussian of a spectral mixture, or a whole harmonics term: its fundamental frequency, and
/// the sum of its weights. A gsm component has the means of its curves over the data.
struct Component {
  double weight, frequency, bandwidth;
  /// None if it is unused, if the data span less than one cycle, or if the bandwidth exceeds the
  /// frequency.
  std::optional<double> period;
  /// Where its weight lies among the parameters.
  std::size_t parameter;
  bool unused;
  /// Standard errors and rivals: see Uncertainty.
  std::optional<double> weight_error = {}, period_error = {};
  std::vector<Rival> rivals = {};
  /// The weight of each harmonic of a harmonics term.
  std::vector<double> harmonics = {};
  /// Only a gsm component has one.
  std::optional<Sweep> sweep = {};
};

/// How a gsm component changes along x. Near each x it is like an sm component of that frequency
/// and bandwidth, and of the weight amplitude^2 / 2.
struct Curve {
  /// Its index in Model::components().
  std::size_t component;
  std::vector<double> amplitude, frequency, bandwidth;
};

/// The change in the transformed y for each unit of a regressor.
struct Effect {
  std::string regressor;
  double coefficient, standard_error;
};

/// The two-sided spectral density at frequencies from 0 up: twice its integral is k(0).
struct Spectrum {
  std::vector<double> frequency, density;
};

/// A mixture of Gaussian processes, conditioned on its training data.
class Model {
 public:
  /// `unused` is FitResult's. These throw InputError if the series, the ensemble or the calendar is
  /// invalid.
  Model(const Series& series, Ensemble ensemble, Axis axis = {},
        std::vector<std::size_t> unused = {});
  Model(const Series& series, Parameters parameters, Axis axis = {});

  /// The observed rows, sorted by x, and not transformed.
  [[nodiscard]] const Series& data() const { return data_; }
  [[nodiscard]] const Ensemble& ensemble() const { return ensemble_; }
  /// The best member's, which describe the transformed y.
  [[nodiscard]] const Parameters& parameters() const { return ensemble_.members[0].parameters; }
  [[nodiscard]] const std::vector<std::size_t>& unused() const { return unused_; }
  [[nodiscard]] const Axis& axis() const { return axis_; }

  /// The steps after the last training point; see Axis::horizon.
  [[nodiscard]] Points horizon(std::optional<std::size_t> steps = {}) const {
    return axis_.horizon(data_.x, steps);
  }

  /// The same ensemble, conditioned on more observations. A row whose x and y the model already
  /// holds is not added again. Throws InputError.
  [[nodiscard]] Model updated(const Series& more) const;

  /// These throw InputError, DeviceError or MemoryError. A model with regressors needs theirs.
  [[nodiscard]] Forecast predict(Inputs at, const PredictOptions& options = {}) const;
  [[nodiscard]] Scores score(const Series& held_out, const PredictOptions& options = {}) const;
  [[nodiscard]] Paths sample(Inputs at, const SampleOptions& options = {}) const;
  [[nodiscard]] Decomposition decompose(Inputs at, const ComputeOptions& options = {}) const;

  /// Those of the best member's sm, gsm and harmonics terms, heaviest first.
  [[nodiscard]] std::vector<Component> components() const;
  /// One for each used gsm component among those, in their order. Throws InputError if an x is
  /// not finite.
  [[nodiscard]] std::vector<Curve> curves(std::span<const double> x) const;
  /// One for each regressor, from the posterior of the whole ensemble.
  [[nodiscard]] std::vector<Effect> effects(const ComputeOptions& options = {}) const;
  /// Of the best member's stationary terms, without the noise; gsm adds the mean of its local
  /// spectra over the data. The frequency grid adapts to the peaks, so that the trapezoid rule
  /// integrates them however narrow they are. Densities have four significant digits.
  [[nodiscard]] Spectrum spectrum() const;

  /// The content of model.json. A model loaded from it predicts the same bits.
  [[nodiscard]] std::string to_json() const;
  /// Replaces the file atomically. Throws Error.
  void save(const std::filesystem::path& path) const;
  /// Throws InputError if the file is unreadable, damaged, of a newer format or of many series.
  [[nodiscard]] static Model load(const std::filesystem::path& path);

 private:
  Series data_;
  Ensemble ensemble_;
  Axis axis_;
  std::vector<std::size_t> unused_;
};

/// What predict_many computes for one model. Everything that it refers to must outlive the call.
struct ForecastRequest {
  const Model* model;
  /// The arguments of Model::predict and Model::score, if their results are needed.
  std::optional<Inputs> at = {};
  const Series* held_out = nullptr;
  /// Whether to compute Model::effects.
  bool needs_effects = false;
};

/// Members that were not requested are empty, as are all others after an error.
struct ForecastResult {
  Forecast forecast = {};
  std::optional<Scores> scores = {};
  std::vector<Effect> effects = {};
  /// The InputError or MemoryError of this request, or null.
  std::exception_ptr error = {};

  void rethrow_error() const {
    if (error) {
      std::rethrow_exception(error);
    }
  }
};

/// Predicts and scores many models in batches, on one device. On the CPU each result equals that of
/// the Model function. Throws InputError for invalid options, and DeviceError.
[[nodiscard]] std::vector<ForecastResult> predict_many(std::span<const ForecastRequest> requests,
                                                       const PredictOptions& options = {});

inline constexpr std::string_view model_file = "model.json";

/// A model file, from its own path or that of its directory.
[[nodiscard]] std::filesystem::path model_path(const std::filesystem::path& path);

/// All that a model.json can hold: the models of one series or of many.
struct Models {
  struct Entry {
    std::string group;
    Model model;
  };

  /// Where the series lay in their table. Unless it is grouped, there is one entry.
  SeriesColumns columns;
  std::vector<Entry> entries;

  /// As those of Model.
  [[nodiscard]] std::string to_json() const;
  void save(const std::filesystem::path& path) const;
  [[nodiscard]] static Models load(const std::filesystem::path& path);
  /// As `load`, from the content of a file.
  [[nodiscard]] static Models from_json(std::string_view text);
};

}  // namespace BOCHNER_API bochner
