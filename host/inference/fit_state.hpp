// The complete state of one series' fit, as plain values. A checkpoint is a copy of it. Whatever
// else a stage uses is recomputed from the series, the options and this state.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "bochner/fit.hpp"
#include "core/random.hpp"
#include "inference/budget.hpp"
#include "inference/mutation.hpp"
#include "optimiser/batch_optimiser.hpp"
#include "spectral/search_space.hpp"
#include "spectral/seasonal_harmonics.hpp"

namespace bochner {

/// The value of a part of the state that an earlier stage must have set.
template <class T>
T& require_value(std::optional<T>& part) {
  if (!part) {
    throw std::logic_error("a stage of the fit ran before its input was set");
  }
  return *part;
}

/// In the order of the pipeline; see stages.hpp. A stage may skip ahead or repeat.
enum class Stage : std::uint8_t {
  analyse,
  // Maximum likelihood.
  search_surrogate,
  predict_background,
  search_series,
  select_order,
  // The ensemble.
  optimise_base_models,
  rank_base_models,
  predict_residuals,
  grow_components,
  search_components,
  optimise_leaders,
  eliminate_components,
  test_components,
  switch_transform,
  eliminate_seasons,
  eliminate_terms,
  select_members,
  revise_member,
  optimise_members,
  // Both.
  evaluate_aliases,
  optimise_aliases,
  select_alias,
  find_unused_components,
  evaluate_curvature,
  assemble_result,
  // The ensemble.
  predict_folds,
  calibrate,
  finished,
};

/// A kernel on rows of one transform of the series.
struct ModelSpecification {
  /// With every order and scale resolved.
  Kernel kernel;
  FrequencyRange range;
  Transform transform = Transform::none;
  /// The first components of the kernel's first term.
  std::vector<Harmonic> harmonics = {};
  bool uses_surrogate = false;
  /// The number of leading rows, or 0 for all.
  std::size_t row_count = 0;
  SpectralAnalysis analysis = SpectralAnalysis::none;
};

/// A model with parameters, before or after local optimisation.
struct Candidate {
  /// An index into FitState::models.
  int model;
  /// In the units of the transformed y. A variance of 0 excludes its component or term.
  std::vector<double> parameters;
  /// Of y as given, without the priors' penalty.
  double nll = HUGE_VAL;
  double prior_penalty = 0;
  /// The sum of those two and the complexity penalty: about the negative log posterior.
  double score = HUGE_VAL;
  Stop stop = Stop::running;
  int evaluation_count = 0;
};

struct RunRequest {
  int model;
  Run run;
};

/// An evaluation at the fitted mean. All values are standardised.
struct EvaluationRequest {
  int model;
  std::vector<double> parameters;
  /// Whether it is performed even after an interrupt.
  bool is_required = false;
  bool is_pending = true;
  double nll = HUGE_VAL;
  /// By the parameters. Empty after a failure.
  std::vector<double> gradient = {};
};

/// One initial point of a search, and the mutations derived from it.
struct RestartRecord {
  Restart summary;
  /// The id of the active run that holds its best point, or -1.
  std::int64_t best_run = -1;
  /// Standardised. Stored only while it is among the parents.
  std::vector<double> parameters = {};
  MutationParent parent = {};
  double parent_objective = HUGE_VAL;
  bool is_pruned = false;
};

struct ActiveRun {
  std::int64_t id;
  int restart;
  /// At the end of the previous round.
  double objective = HUGE_VAL;
};

struct SearchState {
  enum class Phase : std::uint8_t { start, predict, advance, polish };

  int model;
  SearchBudget budget;
  std::vector<std::vector<double>> initial_points;
  Random random;
  /// FitState::evaluation_count when the search started.
  std::int64_t first_evaluation;
  Phase phase = Phase::start;
  std::vector<RestartRecord> restarts = {};
  /// The restarts that are not pruned, best first.
  std::vector<int> ranking = {};
  /// Parallel to FitState::runs.
  std::vector<ActiveRun> active_runs = {};
  std::int64_t next_run_id = 0;
  std::size_t mutation_count = 0;
  int halving_count = 0;
};

struct SearchResult {
  int model = 0;
  /// Best first, with the nll of y as given plus the priors' penalty.
  std::vector<Restart> restarts = {};
  /// The best restart's, standardised. Empty if all failed.
  std::vector<double> parameters = {};
};

/// The local optimisation of FitState::candidates, which are parallel to FitState::runs.
struct OptimisationState {
  int max_step_count;
  int requested_step_count = 0;
  bool adds_to_pool;
  /// If set, candidates that cannot come near this score or the best of the others are stopped.
  std::optional<double> reference_score = {};
  std::vector<double> previous_objectives = {};
};

/// The state of the stages for maximum likelihood.
struct LikelihoodState {
  /// The current size of sm(auto), or 0 without such a term.
  int order = 0;
  int miss_count = 0;
  bool is_order_decreasing = false;
  std::optional<Parameters> warm_start = {};
  /// Those of the search on a surrogate series, if there was one.
  std::vector<Restart> surrogate_restarts = {};
};

/// The state of the ensemble's stages.
struct SelectionState {
  struct Restarts {
    Transform transform;
    std::vector<Restart> restarts;
  };

  /// The model with all free components, and the transforms to try.
  int full_model = 0;
  std::vector<Transform> transforms = {};
  /// Every optimised candidate.
  std::vector<Candidate> pool = {};
  std::vector<Candidate> leaders = {};
  std::vector<Restarts> restart_history = {};
  /// The best score before the current round of growth or elimination.
  double previous_score = HUGE_VAL;
  /// Those still to be tested.
  std::vector<double> seasons = {};
  /// Best first.
  std::vector<Candidate> members = {};
};

/// The dominant frequencies of an intermediate fit, in the user's units and by decreasing weight.
struct FrequencyRecord {
  struct Entry {
    double weight_fraction, frequency;
  };
  std::vector<Entry> entries;
};

/// A point that is assessed. Standardised.
struct Optimum {
  std::vector<double> parameters = {};
  /// Without the priors' penalty.
  double nll = HUGE_VAL;
};

struct AssessmentState {
  int model = 0;
  Optimum optimum = {};
  bool is_optimum_replaced = false;
  /// For each pending evaluation or run of an alias, the periodic component that it moves.
  std::vector<std::size_t> aliased_components = {};
  /// For each periodic component.
  std::vector<std::vector<Rival>> aliases = {};
  /// Indices of weights. The last of `untested` is the weakest, and is tested next.
  std::vector<std::size_t> untested = {}, unused = {};
  int failed_removal_count = 0;
};

struct FitState {
  /// The stage to run once `search` and `optimisation` are empty and no request is pending.
  Stage stage = Stage::analyse;
  FrequencyRange range = {};
  std::vector<ModelSpecification> models = {};
  /// The kernel for which the surrogate series is made.
  std::optional<Kernel> surrogate_kernel = {};

  // Requests to the device, which then hold their results.
  std::vector<RunRequest> runs = {};
  std::vector<EvaluationRequest> evaluations = {};
  /// The results of the last predictions. Standardised, and empty after a failure.
  std::vector<Posterior> posteriors = {};

  std::optional<SearchState> search = {};
  std::optional<SearchResult> search_result = {};
  std::optional<OptimisationState> optimisation = {};
  std::vector<Candidate> candidates = {};

  LikelihoodState likelihood = {};
  SelectionState selection = {};
  std::vector<FrequencyRecord> frequency_history = {};
  AssessmentState assessment = {};

  /// The current stage's part of the time limit and of the progress, within [0, 1].
  double interval_start = 0, interval_end = 0;
  /// Of the searches' and optimisations' finished runs.
  std::int64_t evaluation_count = 0;
  Ending ending = Ending::finished;

  /// Once finished, there is a result or else an error.
  std::optional<FitResult> result = {};
  std::string error = {};
  bool is_out_of_memory = false;
};

}  // namespace bochner
