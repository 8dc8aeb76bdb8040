#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bochner/api.h"
#include "bochner/compute.hpp"
#include "bochner/ensemble.hpp"
#include "bochner/kernel.hpp"
#include "bochner/series.hpp"

namespace BOCHNER_API bochner {

enum class Inference {
  /// A mixture of fits under weak priors, with bands checked by backtests: see docs/forecasting.md.
  ensemble,
  /// The one likeliest fit.
  ml,
};

enum class Search {
  /// Successive halving of initial points from the data's spectrum, with mutations of the best.
  full,
  /// Random starts, each run to its end: the classical recipe.
  random,
};

enum class Optimiser : std::int32_t { lbfgs, adam };

/// Why a restart ended.
enum class Stop : std::int32_t {
  /// The whole search ended first.
  running,
  converged,
  evaluation_limit,
  /// Its starting point could not be evaluated.
  failed,
  /// Its effort went to more promising restarts.
  outraced,
};

/// Why a search ended.
enum class Ending { finished, time_limit, interrupted };

/// The names of the enumerators.
[[nodiscard]] std::string_view to_string(Inference inference);
[[nodiscard]] std::string_view to_string(Search search);
[[nodiscard]] std::string_view to_string(Optimiser optimiser);
[[nodiscard]] std::string_view to_string(Ending ending);

/// Keeps parameters within [lower, upper], in the user's units; equal ends fix them.
struct Bound {
  /// "mean", "noise_variance" or TYPE.FIELD, such as "rbf.lengthscale"; "sm.period" stands for the
  /// reciprocal of the frequency. That names all such values of the kernel; "sm.period[2]" names
  /// the second.
  std::string name;
  /// An infinite end leaves the default.
  double lower, upper;
};

struct Progress {
  /// From 0 to 1.
  double fraction;
  std::int64_t evaluations;
  /// Infinite until there is one. During the search of a surrogate series, it is the surrogate's.
  double best_nll;
};

/// A fit that is killed or interrupted resumes when it is run again, and ends with the bits of an
/// unbroken one: see docs/clusters.md.
struct CheckpointOptions {
  /// Empty for no checkpoints. Different fits may share one.
  std::string folder = {};
  /// The least seconds between saves. A fit that ends sooner writes nothing.
  double interval = 10;
  /// Is told in one line when a checkpoint is resumed, passed over or cannot be written. It is
  /// called from any of the fit's threads, one at a time.
  std::function<void(std::string_view)> notice = {};
  /// A fit that finishes removes its checkpoint. With this, it stores the checkpoint's subfolder
  /// here instead, if it has one, for the caller to remove once the results are safe.
  std::string* keep = nullptr;
};

struct FitOptions {
  static constexpr int max_restarts = 1 << 20;

  /// Without one, an ensemble chooses its own structures, and `ml` takes sm(10).
  std::optional<Kernel> kernel = {};
  Inference inference = Inference::ensemble;
  /// Periods that the data may have, in units of x. They serve an ensemble that has no kernel.
  std::vector<double> seasons = {};
  /// Independent starts. 0 picks a number from the size of the problem alone.
  int restarts = 0;
  /// Likelihood evaluations that the whole search may use, give or take a round. 0 picks a number
  /// in proportion to the restarts. Under Search::random, 0 sets no limit.
  std::int64_t evaluations = 0;
  /// Seconds within which the search hurries to end; 0 is no limit. A fit that meets its limit is
  /// not repeatable.
  double time_limit = 0;
  /// Start i depends on (seed, i) alone.
  std::uint64_t seed = 0;
  Search search = Search::full;
  Optimiser optimiser = Optimiser::lbfgs;
  /// Evaluations after which one run of the optimiser is stopped.
  int max_steps = 1000;
  /// The least noise variance, as a fraction of the variance of y.
  double noise_floor = 1e-6;
  /// The range of periods searched, in units of x. 0 leaves that end to the data.
  double min_period = 0;
  double max_period = 0;
  /// Later bounds replace earlier ones, and all replace the defaults above.
  std::vector<Bound> bounds = {};
  /// The first start, and by default the only one. Its terms are matched with the kernel's by
  /// type; an sm term of another size gives its heaviest components, or gains idle ones. A gsm
  /// term that has no match takes that of an sm term.
  std::optional<Parameters> warm_start = {};
  ComputeOptions compute = {};
  /// Called between rounds, on the calling thread. An exception from it abandons the fit.
  std::function<void(const Progress&)> progress = {};
  /// Once this is true, the search ends with the best fit so far. A signal handler may set it.
  const std::atomic<bool>* interrupt = nullptr;
  /// An MPI communicator's Fortran handle, from MPI_Comm_c2f. All its ranks must make the call with
  /// the same data and options. They share the work, and all get the result or else an error.
  std::optional<int> communicator = {};
  CheckpointOptions checkpoint = {};
};

struct Restart {
  int index;
  Stop stop;
  /// Those of the moves made from it included.
  std::int64_t evaluations;
  /// Infinite if it failed. It includes the penalty of any priors, which ranks restarts.
  double nll;
};

/// What an ensemble chose, besides its transform, weights and bands. Empty under `ml`.
struct Choices {
  /// Those of the options' seasons at a harmonic of which the best member has a line.
  std::vector<double> seasons = {};
  /// For each member, a phrase such as "trend + local + 6 harmonics + 1 line".
  std::vector<std::string> structures = {};
  /// 0 if the series was too short for a backtest, or time ran out.
  int backtest_origins = 0;
  /// The share of the backtests' points within their 95% bands, before any widening.
  double backtest_coverage = 0;
};

struct FitResult {
  /// The best restart's, with Q and every poly term's centre and scale filled in. They describe y
  /// after the ensemble's transform.
  Parameters parameters;
  /// Of y as given, whatever the transform, and free of priors.
  double nll;
  /// Best first, failures last. After screening, these are the surrogate's restarts, and `nll`
  /// alone is that of the series itself.
  std::vector<Restart> restarts = {};
  /// What was used on the series itself; never `automatic`.
  Device device = Device::cpu;
  Solver solver = Solver::dense;
  /// In all, screening included.
  std::int64_t evaluations = 0;
  Ending ending = Ending::finished;
  /// The periods that were searched. The longest is infinite unless it was set.
  double min_period = 0, max_period = 0;
  /// How the series was screened, such as "700 points drawn at random"; empty if it was not.
  std::string screening = {};
  /// Where the weights of the unused sm components lie among the parameters: without all of these,
  /// the nll rises by less than half a nat.
  std::vector<std::size_t> unused = {};
  /// What to forecast with. Its first member has `parameters`.
  Ensemble ensemble = {};
  Choices choices = {};
};

/// Throws InputError, DeviceError or MemoryError, and Error if every restart fails.
[[nodiscard]] FitResult fit(const Series& series, const FitOptions& options = {});

/// One series' part of fit_many: a result, or else a one-line error.
struct Attempt {
  std::optional<FitResult> result;
  std::string error;
};

/// Fits each series as `fit` would, side by side. On the CPU a result depends neither on the other
/// series nor on the threads. `seasons` has an entry for each series, or none to use the options'.
/// The time limit, the interrupt and the progress are those of the whole call. Throws only what is
/// no fault of one series: InputError for bad options, and DeviceError.
[[nodiscard]] std::vector<Attempt> fit_many(std::span<const Series> series,
                                            const FitOptions& options = {},
                                            std::span<const std::vector<double>> seasons = {});

}  // namespace BOCHNER_API bochner
